import type { Command } from "commander";
import { PROOF_OUTPUT } from "../../admin/output-kinds.js";
import { UserError } from "../../common/errors.js";
import { writeOutput } from "../../common/output.js";
import * as parse from "../../common/parse.js";
import { connect } from "../../eth/node.js";
import { isAddress } from "../../evidence/devices.js";
import { formatProof, type Proof } from "../../evidence/proof/proof.js";
import type { Hex } from "../../protocol/bytes.js";
import { openEvidence } from "../../service/archive/evidence.js";
import { proofFromStore } from "../../store/final-batches.js";
import { rpcOption } from "../options/chain.js";
import { addressOrLabel, deviceNamed } from "../options/devices.js";
import { addConfigOption, type StoreOptions, withStore } from "../options/store.js";

interface Options extends StoreOptions {
  stream?: Hex;
  export?: string[];
  offline?: boolean;
  rpc?: string;
  output?: string;
}

async function find(
  device: string,
  index: number,
  options: Options,
): Promise<{ proof: Proof; rpc?: string }> {
  const { stream, export: paths } = options;
  if (paths) {
    if (!isAddress(device))
      throw new UserError("an export has no labels, so give the device's address");
    const { proofFromExport } = await import("../../evidence/audit/extract.js");
    return {
      proof: await proofFromExport(
        openEvidence(paths, { devices: [device], index }),
        device,
        index,
        stream,
      ),
    };
  }
  return withStore(options, "existing", async (store, config) => ({
    proof: await proofFromStore(store, await deviceNamed(store, device), index, stream),
    rpc: config.chain.rpc[0],
  }));
}

export default function (command: Command): void {
  addConfigOption(command)
    .argument("<device>", "its address, or its label in the database", addressOrLabel)
    .argument("<index>", "the reading's index, as etch_record gave it", parse.integer())
    .option("--stream <id>", "needed if the device's journal was ever erased", parse.hex(8))
    .option("--export <path...>", "read export files or the archive, not the database")
    .option("--offline", "add all that is needed to verify it against a block hash")
    .addOption(rpcOption())
    .option("-o, --output <file>", "write it here")
    .action(async (device: string, index: number, options: Options) => {
      const { proof, rpc } = await find(device, index, options);
      if (options.offline) {
        const url = options.rpc ?? rpc;
        if (!url) throw new UserError("--offline needs a node, as --rpc");
        const { gatherOffline } = await import("../../evidence/proof/offline.js");
        proof.offline = await gatherOffline(connect(url, BigInt(proof.chain)), proof);
      }
      if (!proof.entry.salt && proof.path.length > 0) {
        console.error(
          "Warning: this batch has no salts, so the proof lets its holder check guesses at the readings beside this one.",
        );
      }
      await writeOutput(options.output, [formatProof(proof)], PROOF_OUTPUT);
    });
}
