import { createRequire } from "node:module";
import { UserError } from "../../common/errors.js";
import { type ChainNode, connect } from "../../eth/node.js";
import { startChild, stopChild, waitForOutput } from "./child.js";

export interface AnvilOptions {
  /** By default, any free one. */
  port?: number;
  chainId?: number;
  /** Further arguments, such as `["--block-time", "1"]`. */
  args?: string[];
}

export interface Anvil {
  url: string;
  port: number;
  chainId: number;
  node: ChainNode;
  stop(): Promise<void>;
}

/** The binary itself: the npm wrapper round it hides failures. */
function anvilBinary(): string {
  const target = `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  try {
    return createRequire(import.meta.url).resolve(`@foundry-rs/anvil-${target}/bin/anvil`);
  } catch (cause) {
    throw new UserError(`the package @foundry-rs/anvil-${target} is not installed`, { cause });
  }
}

/** Starts a development chain on loopback. It mines each transaction at once unless told not to. */
export async function startAnvil(options: AnvilOptions = {}): Promise<Anvil> {
  const { chainId = 31337, args = [] } = options;
  const child = startChild(anvilBinary(), [
    ...["--host", "127.0.0.1", "--port", `${options.port ?? 0}`, "--chain-id", `${chainId}`],
    ...args,
  ]);
  const port = Number((await waitForOutput(child, /Listening on [\d.]+:(\d+)\s/))[1]);
  const url = `http://127.0.0.1:${port}`;
  const node = connect(url, BigInt(chainId));
  return { url, port, chainId, node, stop: () => stopChild(child) };
}
