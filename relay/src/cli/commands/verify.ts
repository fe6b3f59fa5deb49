import { type Command, Option } from "commander";
import { UserError } from "../../common/errors.js";
import { readUserFile } from "../../common/files.js";
import * as parse from "../../common/parse.js";
import { formatTime, printable } from "../../common/units.js";
import { lastFinalBlock } from "../../eth/reader.js";
import { summarise } from "../../evidence/entry.js";
import { describeRecord, objection, readRecords } from "../../evidence/owner-records.js";
import { MAX_PROOF_SIZE, ProofError, parseProof } from "../../evidence/proof/proof.js";
import { verifyProof, type Witness } from "../../evidence/proof/verify.js";
import type { Hex } from "../../protocol/bytes.js";
import { addVerifierOptions, connect, rpcOption, type VerifierOptions } from "../options/chain.js";

interface Options extends VerifierOptions {
  device: Hex;
  blockHash?: Hex;
}

function witnessOf({ rpc, chain, blockHash, finality }: Options): Witness {
  if (blockHash) return { blockHash };
  if (!rpc) throw new UserError("give a node as --rpc, or a trusted --block-hash");
  return { node: connect(rpc, chain), finality };
}

async function verify(file: string, options: Options): Promise<string[]> {
  const { chain: chainId, contract: contracts, device, owner, fromBlock } = options;
  const proof = parseProof(await readUserFile(file, MAX_PROOF_SIZE));
  const witness = witnessOf(options);
  const { block, blockHash, time } = await verifyProof(
    proof,
    { chainId, contracts, device },
    witness,
  );
  const { entry } = proof;
  const lines = [
    `Valid: ${device} committed this as index ${entry.index} of stream ${entry.stream}.`,
    `${entry.kind}: ${summarise(entry)}`,
    `device's time: ${entry.time ?? `${entry.uptimeMs} ms after it started`}`,
    `committed: ${formatTime(time)}, in block ${block} (${blockHash})`,
    `transaction: ${proof.transaction}`,
  ];
  if (!owner || !("node" in witness)) return lines;

  const toBlock = await lastFinalBlock(witness.node, witness.finality);
  const records = await readRecords(
    { node: witness.node, contracts, device, fromBlock, toBlock },
    owner,
  );
  const why = objection(records, time, entry.time ? Date.parse(entry.time) : undefined);
  if (why) throw new ProofError(why);
  return [...lines, ...records.map((record) => `owner: ${describeRecord(record)}`)];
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
    .action(async (file: string, options: Options) => {
      try {
        console.log((await verify(file, options)).map(printable).join("\n  "));
      } catch (error) {
        if (!(error instanceof ProofError)) throw error;
        console.log(`INVALID: ${printable(error.message)}`);
        process.exitCode = 1;
      }
    });
}
