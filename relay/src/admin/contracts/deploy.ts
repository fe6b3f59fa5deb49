import { getAddress, Interface } from "ethers";
import { type Payer, transact } from "../../eth/transact.js";
import { fromHex } from "../../protocol/bytes.js";
import { type Artifact, artifact } from "./artifacts.js";

export interface Deployment {
  address: string;
  block: number;
}

/** Deploys one of our contracts, by name, or any other, and waits until it is mined. */
export async function deploy(
  payer: Payer,
  contract: string | Artifact = "Notary",
  ...args: unknown[]
): Promise<Deployment> {
  const { abi, bytecode } = typeof contract === "string" ? artifact(contract) : contract;
  const data = fromHex(bytecode + new Interface(abi).encodeDeploy(args).slice(2));
  const { created, blockNumber } = await transact(payer, { data });
  if (!created) throw new Error("the deployment made no contract");
  return { address: getAddress(created), block: blockNumber };
}
