import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Command, Option } from "commander";
import { init } from "../../admin/init/init.js";
import { FILES, keyFiles } from "../../admin/init/layout.js";
import { UserError } from "../../common/errors.js";
import * as parse from "../../common/parse.js";
import { signerOf } from "../../eth/transact.js";
import type { Hex } from "../../protocol/bytes.js";
import { chainOption, rpcOption } from "../options/chain.js";
import { daysOption } from "../options/days.js";
import { openKey, openPayer } from "../options/key.js";

interface Options {
  rpc: string;
  chain: bigint;
  host: string[];
  owner?: Hex;
  contract?: Hex;
  startBlock?: number;
  database: string;
  mosquitto?: boolean;
  commits: "aggregated" | "direct";
  treasurySigner?: string;
  treasury?: Hex;
  days: number;
}

async function run(folder: string, options: Options): Promise<void> {
  const { chain: chainId, host: hosts, treasurySigner: url, treasury: account } = options;
  if (!url !== !account) throw new UserError("--treasury and --treasury-signer go together");
  const treasury = url
    ? { url, signer: signerOf(await openKey({ signer: url, account })) }
    : undefined;
  const given = { ...options, chainId, hosts, treasury };
  const { config, policy } = await init(folder, { ...given, openPayer, say: console.error });
  const { keystore, passwordFile } = keyFiles(join(folder, FILES.owner));
  if (existsSync(keystore)) {
    console.error(`Back up ${keystore} and ${passwordFile}, and move them off this machine.`);
  }
  // As a shell reads them. Auditors need them all.
  const { id, contract, startBlock } = config.chain;
  console.log(`CHAIN=${id}\nCONTRACT=${contract}\nBLOCK=${startBlock}\nOWNER=${policy.owner}`);
  if (policy.aggregator) console.log(`AGGREGATOR=${policy.aggregator}`);
}

export default function (command: Command): void {
  command
    .argument("<folder>", "for the fleet's files; what is there already is kept")
    .addOption(rpcOption().makeOptionMandatory())
    .addOption(chainOption())
    .requiredOption(
      "--host <name>",
      "by which devices reach the broker; may be repeated",
      parse.each(parse.host),
    )
    .option(
      "--owner <address>",
      "an owner whose key is elsewhere (default: make a key)",
      parse.address,
    )
    .option("--contract <address>", "a Notary to share (default: deploy one)", parse.address)
    .option("--start-block <number>", "the block of that one's deployment", parse.integer())
    .option("--database <path>", "a SQLite file, from the folder, or a PostgreSQL URL", "etch.db")
    .addOption(
      new Option("--commits <kind>", "in rounds, or a transaction for each batch")
        .choices(["aggregated", "direct"])
        .default("aggregated"),
    )
    .option("--mosquitto", "use Mosquitto on this machine, not the relay's own broker")
    .option("--treasury <address>", "a treasury whose key is in a signer", parse.address)
    .option("--treasury-signer <url>", "that signer: Clef or Web3Signer")
    .addOption(daysOption())
    .action(run);
}
