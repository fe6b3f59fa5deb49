import { type Command, Option } from "commander";
import { UserError } from "../../common/errors.js";
import { readUserFile } from "../../common/files.js";
import * as parse from "../../common/parse.js";
import { formatTime, printable } from "../../common/units.js";
import { summarise } from "../../evidence/entry.js";
import { verify } from "../../evidence/index.js";
import { describeRecord } from "../../evidence/owner-records.js";
import { MAX_PROOF_SIZE } from "../../evidence/proof/proof.js";
import type { Hex } from "../../protocol/bytes.js";
import { addVerifierOptions, rpcOption, type VerifierOptions } from "../options/chain.js";
import { EXIT_STATUS, sayCannotCheck } from "../verdict.js";

interface Options extends VerifierOptions {
  device: Hex;
  blockHash?: Hex;
}

async function run(file: string, options: Options): Promise<void> {
  const { chain: chainId, contract: contracts, aggregator: aggregators, device } = options;
  if (!options.rpc && !options.blockHash) {
    throw new UserError("give a node as --rpc, or a trusted --block-hash");
  }
  const bytes = await readUserFile(file, MAX_PROOF_SIZE);
  const verdict = await verify(bytes, { ...options, chainId, contracts, aggregators });
  if (!verdict.valid) {
    process.exitCode = EXIT_STATUS.invalid;
    return console.log(`INVALID: ${printable(verdict.reason)}`);
  }
  const { proof, block, blockHash, time, records, finalBlock, finalTime = 0 } = verdict;
  const isLate = records.some(({ late }) => late);
  const owned = options.owner
    ? ` Owner ${options.owner} stands behind it as of block ${finalBlock} (${formatTime(finalTime)})${isLate ? ", with a record made after it" : ""}.`
    : "";
  const { entry } = proof;
  const lines = [
    `Valid: ${device} committed this as index ${entry.index} of stream ${entry.stream}, in block ${block}.${owned}`,
    `${entry.kind}: ${summarise(entry)}`,
    `device's time: ${entry.time ?? `${entry.uptimeMs} ms after it started`}`,
    `committed: ${formatTime(time)}, in block ${block} (${blockHash})`,
    `transaction: ${proof.transaction}`,
    ...(proof.round
      ? [`round: ${proof.round.number} of aggregator ${proof.round.aggregator}`]
      : []),
    ...records.map((record) => `owner: ${describeRecord(record)}`),
  ];
  console.log(lines.map(printable).join("\n  "));
}

export default function (command: Command): void {
  addVerifierOptions(command, rpcOption())
    .argument("<file>", "a proof from etch proof")
    .requiredOption("--device <address>", "the device that you expect", parse.address)
    .addOption(
      new Option("--block-hash <hash>", "use no node: trust this hash for an offline proof's block")
        .argParser(parse.hex(32))
        .conflicts(["rpc", "owner"]),
    )
    .action((file: string, options: Options) => run(file, options).catch(sayCannotCheck));
}
