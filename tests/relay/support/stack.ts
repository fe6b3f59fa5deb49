// The product's runners, with ethers beside them: tests look at a chain through another client.
import { HDNodeWallet, JsonRpcProvider, Wallet } from "ethers";
import { deploy as deployFrom } from "../../../relay/src/admin/contracts/deploy.js";
import { attest as attestFrom } from "../../../relay/src/admin/owner/attest.js";
import { ChainNode } from "../../../relay/src/eth/node.js";
import { localSigner } from "../../../relay/src/eth/transact.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import * as anvils from "../../../relay/src/tools/runners/anvil.js";
import * as stacks from "../../../relay/src/tools/runners/stack.js";

/** Public knowledge: anvil funds the first ten accounts of this phrase. */
const PHRASE = "test test test test test test test test test test test junk";
let accounts: HDNodeWallet | undefined;

function withEthers(anvil: anvils.Anvil) {
  const options = { staticNetwork: true, cacheTimeout: -1, batchMaxCount: 1, pollingInterval: 50 };
  const provider = new JsonRpcProvider(anvil.url, anvil.chainId, options);
  return {
    ...anvil,
    provider,
    wallet(index = 0) {
      accounts ??= HDNodeWallet.fromPhrase(PHRASE, "", "m/44'/60'/0'/0");
      return new Wallet(accounts.deriveChild(index).privateKey, provider);
    },
    stop() {
      provider.destroy();
      return anvil.stop();
    },
  };
}

function withOwner<T extends stacks.Chain>(chain: T) {
  const anvil = withEthers(chain.anvil);
  return { ...chain, anvil, owner: anvil.wallet(0) };
}

export type Anvil = ReturnType<typeof withEthers>;
export type Chain = Awaited<ReturnType<typeof startChain>>;
export type Stack = Awaited<ReturnType<typeof startStack>>;

export const startAnvil = async (options?: anvils.AnvilOptions) =>
  withEthers(await anvils.startAnvil(options));
export const startChain = async (...args: Parameters<typeof stacks.startChain>) =>
  withOwner(await stacks.startChain(...args));

export async function startStack(...args: Parameters<typeof stacks.startStack>) {
  const stack = withOwner(await stacks.startStack(...args));
  return { ...stack, stop: () => stack.stop().finally(() => stack.anvil.provider.destroy()) };
}

/** The product's client, over anything that has ethers' `send`. */
export const nodeOver = (provider: Pick<JsonRpcProvider, "send">) =>
  new ChainNode({
    batch: (calls) =>
      Promise.all(
        calls.map(async ({ method, params }) => {
          try {
            return { result: await provider.send(method, params) };
          } catch (error) {
            return { error: { code: 0, message: `${error}` } };
          }
        }),
      ),
  });

async function payerOf({ provider, privateKey }: Wallet) {
  const { chainId } = await provider!.getNetwork();
  const signer = localSigner(signingKey(privateKey));
  return { node: nodeOver(provider as JsonRpcProvider), chainId, signer };
}

export const deploy = async (wallet: Wallet, ...rest) => deployFrom(await payerOf(wallet), ...rest);
export const attest = async (wallet: Wallet, contract, records) =>
  attestFrom(await payerOf(wallet), contract, records);
