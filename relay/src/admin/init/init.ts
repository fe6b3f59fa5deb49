// Sets up a fleet in one folder. Each step first looks whether it is done, and each file appears
// whole, so a run that stopped anywhere can be repeated.

import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { formatEther, getCreateAddress } from "ethers";
import { UserError } from "../../common/errors.js";
import { fileError } from "../../common/files.js";
import { createFile, PRIVATE } from "../../common/output.js";
import { smaller } from "../../domain/sender/fees.js";
import { amountOf, hexOf, numberOf } from "../../eth/answers.js";
import { type ChainNode, connect, quantity } from "../../eth/node.js";
import { type Payer, type Signer, settledNonce, transact } from "../../eth/transact.js";
import { createKey, openKey } from "../../eth/wallet.js";
import { fromHex, type Hex } from "../../protocol/bytes.js";
import type { SigningKey } from "../../protocol/keys.js";
import type { Policy } from "../../protocol/policy.js";
import { type Config, loadConfig } from "../../server/config.js";
import { openAccount, openTreasury } from "../../server/parts.js";
import { artifact } from "../contracts/artifacts.js";
import { attest } from "../owner/attest.js";
import { checkPolicy, POLICY_DEFAULTS, provisionCommand, readPolicyFile } from "../owner/policy.js";
import { planTerm } from "../owner/terms.js";
import { Authority } from "../pki/authority.js";
import type { Subject } from "../pki/certificates.js";
import { fundOnce } from "../provisioning/fund.js";
import { type Choices, FILES, formatConfig, keyFiles, TRIAL_CHAIN } from "./layout.js";

export interface InitOptions extends Choices {
  /** An owner whose key is kept elsewhere. */
  owner?: Hex;
  /** A Notary that is on the chain already. */
  contract?: Hex;
  startBlock?: number;
  days: number;
  openPayer(key: SigningKey | Signer, url: string, chainId: bigint): Promise<Payer>;
  say(line: string): void;
}

const TRIAL_BALANCE = 100n * 10n ** 18n;
/** What the treasury gives the aggregator and a new owner to start with, up to a quarter of its own. */
const AGGREGATOR_BALANCE = 10n ** 17n;
const OWNER_BALANCE = 10n ** 16n;

const giveTrialEther = (node: ChainNode, address: Hex) =>
  node.rpc.batch([{ method: "anvil_setBalance", params: [address, quantity(TRIAL_BALANCE)] }]);

/** The treasury's first transaction deploys it, so there can only ever be one, at a known address. */
const contractOf = ({ signer }: Payer): Hex =>
  getCreateAddress({ from: signer.address, nonce: 0 }).toLowerCase();

const isDeployed = async ({ node }: Payer, contract: Hex): Promise<boolean> =>
  (await node.ask(hexOf, "eth_getCode", contract, "latest")) !== "0x";

class Setup {
  constructor(
    private readonly folder: string,
    private readonly options: InitOptions,
  ) {}

  private path(name: string): string {
    return join(this.folder, name);
  }

  private async key(name: string): Promise<SigningKey> {
    const files = keyFiles(this.path(name));
    if (existsSync(files.keystore)) return openKey(files);
    const key = await createKey(files);
    this.options.say(`Made ${files.keystore}, for ${key.address}.`);
    return key;
  }

  private async owner(): Promise<Hex> {
    return this.options.owner ?? (await this.key(FILES.owner)).address;
  }

  private async certificates(): Promise<void> {
    const { hosts, days } = this.options;
    const authority = await Authority.create(this.path(FILES.pki));
    const certify = (file: string, subject: Omit<Subject, "publicKey" | "days">) =>
      existsSync(join(authority.folder, `${file}.crt`)) ||
      authority.certifyKey(file, { ...subject, days });
    const names = [...new Set([...hosts, "localhost"])];
    await certify("broker", { name: names[0] as string, hosts: names, role: "server" });
    await certify("relay", { name: "relay", role: "client" });
  }

  private async requireEther({ node, chainId, signer: { address } }: Payer): Promise<void> {
    const hasEther = async () =>
      (await node.ask(amountOf, "eth_getBalance", address, "latest")) > 0n;
    if (await hasEther()) return;
    if (chainId === TRIAL_CHAIN) await giveTrialEther(node, address);
    if (await hasEther()) return;
    throw new UserError(`send ether to the treasury, ${address}, and then run this again`);
  }

  /** It is written before the contract is deployed, so that the block to start from is not lost. */
  private async configuration(): Promise<Config> {
    const { options } = this;
    const path = this.path(FILES.config);
    if (!existsSync(path)) {
      await this.key(FILES.relayKey);
      const treasury = options.treasury?.signer ?? (await this.key(FILES.treasury));
      const payer = await options.openPayer(treasury, options.rpc, options.chainId);
      const contract = options.contract ?? contractOf(payer);
      if (options.contract) await this.requireContract(payer, contract);
      else await this.requireUnused(payer);
      await this.requireEther(payer);
      const head = await payer.node.ask(numberOf, "eth_blockNumber");
      const startBlock = options.startBlock ?? (options.contract ? 0 : head);
      const isAggregated = options.commits === "aggregated";
      if (isAggregated) await this.key(FILES.aggregator);
      const owner = isAggregated ? await this.owner() : undefined;
      // A node's URL may hold a secret.
      await createFile(path, formatConfig(options, contract, startBlock, owner), PRIVATE);
      options.say(`Wrote ${path}.`);
    }
    const config = await loadConfig(path, {});
    const { id, contract } = config.chain;
    if (id !== options.chainId || contract !== (options.contract ?? contract)) {
      throw new UserError(
        `${path} is for chain ${id} and contract ${contract}; use another folder`,
      );
    }
    return config;
  }

  private async requireContract(payer: Payer, contract: Hex): Promise<void> {
    if (await isDeployed(payer, contract)) return;
    throw new UserError(`there is no contract at ${contract} on this chain`);
  }

  private async requireUnused(payer: Payer): Promise<void> {
    if ((await settledNonce(payer)) === 0n) return;
    throw new UserError(
      "the treasury has sent transactions before: run etch deploy, and give --contract",
    );
  }

  private async contract({ chain, funding }: Config): Promise<void> {
    const payer = await this.options.openPayer(
      await openTreasury(funding),
      this.options.rpc,
      chain.id,
    );
    if (await isDeployed(payer, chain.contract)) return;
    const isOurs = chain.contract === contractOf(payer) && (await settledNonce(payer)) === 0n;
    if (!isOurs) return this.requireContract(payer, chain.contract);
    await this.requireEther(payer);
    const { blockNumber } = await transact(payer, {
      data: fromHex(artifact("Notary").bytecode),
      nonce: 0n,
    });
    this.options.say(`Deployed the Notary in block ${blockNumber}.`);
  }

  /** Once the policy is there, a relay may be sending from the treasury, so nothing more is paid. */
  private async give({ chain, funding }: Config, address: Hex, most: bigint): Promise<void> {
    if (existsSync(this.path(FILES.policy))) return;
    const payer = await this.options.openPayer(
      await openTreasury(funding),
      this.options.rpc,
      chain.id,
    );
    const balanceOf = (account: Hex) =>
      payer.node.ask(amountOf, "eth_getBalance", account, "latest");
    if ((await balanceOf(address)) > 0n) return;
    const amount = smaller(most, (await balanceOf(payer.signer.address)) / 4n);
    await fundOnce(payer, address, amount);
    this.options.say(`The treasury gave ${address} ${formatEther(amount)} ether.`);
  }

  /** Funds the aggregator, and opens its term if the owner's key is here. Gives its address. */
  private async aggregator(config: Config): Promise<Hex | undefined> {
    if (!config.aggregator) return undefined;
    const { rpc, openPayer, say } = this.options;
    const { id: chainId, contract, startBlock: fromBlock } = config.chain;
    const { owner } = config.aggregator;
    if (owner !== (this.options.owner ?? owner)) {
      throw new UserError(
        `${this.path(FILES.config)} names another owner, ${owner}; use another folder`,
      );
    }
    const { address } = await openAccount("aggregator", config.aggregator);
    await this.give(config, address, AGGREGATOR_BALANCE);
    const notary = { node: connect(rpc, chainId), chainId, contract, fromBlock };
    const records = await planTerm("opened", address, owner, notary);
    if (records.length === 0) return address;

    const files = keyFiles(this.path(FILES.owner));
    if (existsSync(files.keystore)) {
      await this.give(config, owner, OWNER_BALANCE);
      await attest(await openPayer(await openKey(files), rpc, chainId), contract, records);
      say("Opened the aggregator's term.");
    } else {
      const place = `--chain ${chainId} --contract ${contract} --from-block ${fromBlock}`;
      say(
        `No round is sent until the owner runs, with its key and --rpc: etch owner open-term ${address} ${place}`,
      );
    }
    return address;
  }

  /** It comes last, so the owner's key may leave the folder once it is there. */
  private async policy(
    { chain, key, aggregator: settings }: Config,
    aggregator?: Hex,
  ): Promise<Policy> {
    const path = this.path(FILES.policy);
    if (!existsSync(path)) {
      const owner = settings?.owner ?? (await this.owner());
      if (chain.id === TRIAL_CHAIN && !this.options.owner) {
        await giveTrialEther(connect(this.options.rpc, chain.id), owner);
      }
      const relay = (await openKey(key ?? keyFiles(this.path(FILES.relayKey)))).address;
      const policy = {
        ...POLICY_DEFAULTS,
        chainId: chain.id,
        contract: chain.contract,
        owner,
        relay,
        ...(aggregator && { format: 2 as const, aggregator }),
      };
      await createFile(path, `etch ${provisionCommand(checkPolicy(policy))}\n`);
      this.options.say(`Wrote ${path}.`);
    }
    const policy = await readPolicyFile(path);
    if (policy.owner !== (this.options.owner ?? policy.owner)) {
      throw new UserError(`${path} names another owner, ${policy.owner}; use another folder`);
    }
    return policy;
  }

  async run() {
    const { folder } = this;
    await mkdir(folder, { recursive: true }).catch((error) =>
      Promise.reject(fileError(folder, error)),
    );
    const config = await this.configuration();
    await this.certificates();
    await this.contract(config);
    return { config, policy: await this.policy(config, await this.aggregator(config)) };
  }
}

export const init = (folder: string, options: InitOptions) => new Setup(folder, options).run();
