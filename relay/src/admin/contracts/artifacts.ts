import { readFileSync } from "node:fs";
import type { JsonFragment } from "ethers";
import { packagePath } from "../../common/paths.js";

export interface Artifact {
  abi: JsonFragment[];
  /** What a deployment sends. */
  bytecode: string;
  /** What `eth_getCode` then returns. */
  runtime: string;
}

export const ARTIFACTS_PATH = packagePath("relay/contracts/artifacts.json");

let artifacts: Record<string, Artifact> | undefined;

/** One of the contracts in relay/contracts, compiled. */
export function artifact(name: string): Artifact {
  artifacts ??= JSON.parse(readFileSync(ARTIFACTS_PATH, "utf8"));
  const found = artifacts?.[name];
  if (!found) throw new Error(`there is no contract named ${name}`);
  return found;
}
