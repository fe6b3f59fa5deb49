import { ContractFactory, type Signer } from "ethers";
import { type Artifact, artifact } from "./artifacts.js";
import { mined } from "./mined.js";

export interface Deployment {
  address: string;
  block: number;
}

/** Deploys one of our contracts, by name, or any other, and waits until it is mined. */
export async function deploy(
  signer: Signer,
  contract: string | Artifact = "Notary",
  ...args: unknown[]
): Promise<Deployment> {
  const { abi, bytecode } = typeof contract === "string" ? artifact(contract) : contract;
  const request = await new ContractFactory(abi, bytecode).getDeployTransaction(...args);
  const receipt = await mined(await signer.sendTransaction(request));
  if (!receipt.contractAddress) throw new Error("the deployment made no contract");
  return { address: receipt.contractAddress, block: receipt.blockNumber };
}
