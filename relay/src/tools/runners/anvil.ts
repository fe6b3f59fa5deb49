import { createRequire } from "node:module";
import { HDNodeWallet, JsonRpcProvider, Wallet } from "ethers";
import { UserError } from "../../common/errors.js";
import { startChild, stopChild, waitForOutput } from "./child.js";

/** Public knowledge: anvil funds the first ten accounts of this phrase. */
const DEVELOPMENT_PHRASE = "test test test test test test test test test test test junk";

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
  /** With no cache and no batching. Use `send` for anvil's own methods. */
  provider: JsonRpcProvider;
  /** One of the ten funded accounts. */
  wallet(index?: number): Wallet;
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

let accounts: HDNodeWallet | undefined;

/** Starts a development chain on loopback. It mines each transaction at once unless told not to. */
export async function startAnvil(options: AnvilOptions = {}): Promise<Anvil> {
  const { chainId = 31337, args = [] } = options;
  const child = startChild(anvilBinary(), [
    ...["--host", "127.0.0.1", "--port", `${options.port ?? 0}`, "--chain-id", `${chainId}`],
    ...args,
  ]);
  const port = Number((await waitForOutput(child, /Listening on [\d.]+:(\d+)\s/))[1]);
  const url = `http://127.0.0.1:${port}`;
  const provider = new JsonRpcProvider(url, chainId, {
    staticNetwork: true,
    cacheTimeout: -1,
    batchMaxCount: 1,
    pollingInterval: 50,
  });
  return {
    url,
    port,
    chainId,
    provider,
    wallet(index = 0) {
      accounts ??= HDNodeWallet.fromPhrase(DEVELOPMENT_PHRASE, "", "m/44'/60'/0'/0");
      return new Wallet(accounts.deriveChild(index).privateKey, provider);
    },
    async stop() {
      provider.destroy();
      await stopChild(child);
    },
  };
}
