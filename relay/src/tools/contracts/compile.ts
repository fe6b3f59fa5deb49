import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import solc from "solc";
import type { Artifact } from "../../admin/contracts/artifacts.js";
import { packagePath } from "../../common/paths.js";

interface Compiled {
  abi: Artifact["abi"];
  evm: { bytecode: { object: string }; deployedBytecode: { object: string } };
}

interface Output {
  errors?: { formattedMessage: string }[];
  contracts: Record<string, Record<string, Compiled>>;
}

const SETTINGS = {
  // Paris, since private chains and some rollups still lack PUSH0 and MCOPY.
  evmVersion: "paris",
  optimizer: { enabled: true, runs: 1_000_000 },
  // With no metadata, a changed comment leaves the deployed code as it was.
  metadata: { appendCBOR: false },
  outputSelection: { "*": { "*": ["abi", "evm.bytecode.object", "evm.deployedBytecode.object"] } },
};

/** The Solidity files of a folder, by name. */
export function readSources(folder = packagePath("relay/contracts")): Record<string, string> {
  const names = readdirSync(folder).filter((name) => name.endsWith(".sol"));
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}

/** Compiles sources, by file name, into each contract that can be called. Warnings are errors. */
export function compile(sources: Record<string, string>): Record<string, Artifact> {
  const input = {
    language: "Solidity",
    sources: Object.fromEntries(
      Object.entries(sources).map(([name, content]) => [name, { content }]),
    ),
    settings: SETTINGS,
  };
  const output: Output = JSON.parse(solc.compile(JSON.stringify(input)));
  if (output.errors?.length) {
    throw new Error(output.errors.map((error) => error.formattedMessage).join("\n"));
  }
  const artifacts: Record<string, Artifact> = {};
  for (const [name, { abi, evm }] of Object.values(output.contracts).flatMap(Object.entries)) {
    if (!abi.some((item: { type?: string }) => item.type === "function")) continue;
    const [bytecode, runtime] = [`0x${evm.bytecode.object}`, `0x${evm.deployedBytecode.object}`];
    artifacts[name] = { abi, bytecode, runtime };
  }
  return artifacts;
}
