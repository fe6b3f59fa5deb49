import { Contract, type Wallet } from "ethers";
import type { Artifact } from "../../../relay/src/admin/contracts/artifacts.js";
import { compile, readSources } from "../../../relay/src/tools/contracts/compile.js";
import { deploy } from "../support/stack.js";

/** Our contracts and the probes beside this file, freshly compiled. */
export const compiled: Record<string, Artifact> = compile({
  ...readSources(),
  ...readSources(import.meta.dirname),
});

export async function deployed(signer: Wallet, name: string): Promise<Contract> {
  const artifact = compiled[name]!;
  return new Contract((await deploy(signer, artifact)).address, artifact.abi, signer);
}

/** Sends a transaction to HashProbe. Returns its gas, that of the hash alone, and the digest. */
export async function hashOnChain(probe: Contract, method: string, data: Uint8Array) {
  const receipt = await (await probe[method]!(data, { gasLimit: 1_000_000 })).wait();
  const [digest, gas] = receipt.logs[0].args;
  return { transaction: Number(receipt.gasUsed), execution: Number(gas), digest: digest as string };
}
