import type { Command } from "commander";
import { type Attestation, attest } from "../../admin/owner/attest.js";
import { readSheet } from "../../admin/sheet.js";
import { UserError } from "../../common/errors.js";
import * as parse from "../../common/parse.js";
import { plural } from "../../common/units.js";
import { type KeyOptions, openKey } from "../../eth/wallet.js";
import type { Hex } from "../../protocol/bytes.js";
import { chainOption, rpcOption } from "../options/chain.js";
import { addKeyOptions, openPayer } from "../options/key.js";

interface Target extends KeyOptions {
  rpc: string;
  chain: bigint;
  contract: Hex;
}

interface Instrument {
  serial: string;
  calibration?: string;
  from?: string;
  until?: string;
}

const instrument = (
  device: Hex,
  { serial, calibration, from, until }: Instrument,
): Attestation => ({
  device,
  record: { version: 1, type: "instrument", serial, calibration, from, until },
});

async function send(target: Target, attestations: Attestation[]): Promise<void> {
  const payer = await openPayer(await openKey(target), target.rpc, target.chain);
  const hashes = await attest(payer, target.contract, attestations);
  console.log(`Anchored ${plural(attestations.length, "record")} in ${hashes.join(", ")}`);
}

async function readInstruments(file: string): Promise<Attestation[]> {
  return (await readSheet(file)).rows.map(({ address, line, cell }) => {
    const serial = cell("serial");
    if (!serial) throw new UserError(`${file}, line ${line} has no serial`);
    const [from, until] = [cell("from", parse.time), cell("until", parse.time)];
    return instrument(address, { serial, calibration: cell("calibration"), from, until });
  });
}

export default function (parent: Command): void {
  const command = (name: string, description: string) =>
    addKeyOptions(parent.command(name).description(description), "the owner")
      .addOption(rpcOption().makeOptionMandatory())
      .addOption(chainOption())
      .requiredOption("--contract <address>", "the Notary", parse.address);

  command("attest", "Tie a device's address to an instrument and its calibration")
    .argument("<device>", "its address", parse.address)
    .requiredOption("--serial <number>", "the instrument's serial number")
    .option("--calibration <reference>", "such as a certificate's number")
    .option("--from <date>", "readings count from this moment", parse.time)
    .option("--until <date>", "and up to this one", parse.time)
    .action((device: Hex, options: Target & Instrument) =>
      send(options, [instrument(device, options)]),
    );

  command("import", "Do the same for each row of a CSV file")
    .argument("<file>", "with columns address and serial, and perhaps calibration, from and until")
    .action(async (file: string, options: Target) => send(options, await readInstruments(file)));

  command("revoke", "Disown what a device commits from some moment on; this cannot be undone")
    .argument("<device>", "its address", parse.address)
    .option("--since <date>", "such as when it was stolen (default: now)", parse.time)
    .option("--reason <text>", "for auditors")
    .option("--replaced-by <address>", "the device that takes its place", parse.address)
    .action(
      (device: Hex, options: Target & { since?: string; reason?: string; replacedBy?: Hex }) => {
        const { since = new Date().toISOString(), reason, replacedBy } = options;
        return send(options, [
          { device, record: { version: 1, type: "revoked", since, reason, replacedBy } },
        ]);
      },
    );
}
