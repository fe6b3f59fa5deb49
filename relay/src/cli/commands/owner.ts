import { type Command, Option } from "commander";
import { type Attestation, attest, checkRecords } from "../../admin/owner/attest.js";
import {
  describeAttestation,
  type Instrument,
  identifier,
  planInstruments,
  readInstruments,
  type SheetOptions,
} from "../../admin/owner/instruments.js";
import { describeTerm, planTerm, termsOf } from "../../admin/owner/terms.js";
import { UserError } from "../../common/errors.js";
import * as parse from "../../common/parse.js";
import { plural, printable } from "../../common/units.js";
import { connect } from "../../eth/node.js";
import { ChainView } from "../../evidence/chain-view.js";
import { readRecords } from "../../evidence/owner-records.js";
import type { Hex } from "../../protocol/bytes.js";
import { chainOption, rpcOption } from "../options/chain.js";
import { addKeyOptions, type KeyOptions, openKey, openPayer } from "../options/key.js";
import { addSignCommand } from "./owner/sign.js";

interface Notary {
  rpc: string;
  chain: bigint;
  contract: Hex;
  fromBlock: number;
}

interface Options extends Notary, KeyOptions {
  dryRun?: boolean;
  correct?: boolean;
  reason?: string;
  replacedBy?: Hex;
}

/** Up to the newest block, since a record that is not final yet will be. */
async function recordsOf(
  owner: Hex,
  { rpc, chain: chainId, contract, fromBlock }: Notary,
  devices?: Hex[],
) {
  const view = { node: connect(rpc, chainId), chainId, contracts: [contract], fromBlock };
  return readRecords(await ChainView.open({ ...view, finality: 0 }), owner, devices);
}

async function anchor(
  options: Options,
  plan: (owner: Hex) => Attestation[] | Promise<Attestation[]>,
): Promise<void> {
  const payer = await openPayer(await openKey(options), options.rpc, options.chain);
  const attestations = await plan(payer.signer.address);
  checkRecords(attestations);
  if (attestations.length === 0)
    return console.log("Anchored 0 records: the chain says all that already.");
  const [count, list] = [
    plural(attestations.length, "record"),
    attestations.map(describeAttestation),
  ];
  if (options.dryRun) return console.log(`${list.join("\n")}\nWould anchor ${count}.`);
  console.error(list.join("\n"));
  const hashes = await attest(payer, options.contract, attestations);
  console.log(`Anchored ${count} in ${hashes.join(", ")}`);
}

const anchorInstruments = (instruments: Instrument[], options: Options) =>
  anchor(options, async (owner) =>
    planInstruments(instruments, await recordsOf(owner, options), options.correct),
  );

async function importSheet(file: string, options: Options & SheetOptions): Promise<void> {
  const { instruments, ignored } = await readInstruments(file, options);
  if (ignored.length > 0) console.error(printable(`Columns left out: ${ignored.join(", ")}`));
  await anchorInstruments(instruments, options);
}

const withdraw = (device: Hex, ids: Hex[], options: Options) =>
  anchor(options, async (owner) => {
    const records = await recordsOf(owner, options, [device]).then(
      (found) => found.get(device)?.flatMap(({ id, correctedBy }) => (correctedBy ? [] : id)),
      // The record to withdraw may be one that cannot be read, and that error names it.
      (error) => (ids.some((id) => `${error}`.includes(id)) ? ids : Promise.reject(error)),
    );
    const stray = ids.find((id) => !records?.includes(id));
    if (stray) throw new UserError(`${owner} has no standing record ${stray} of ${device}`);
    const { reason } = options;
    return [{ device, record: { version: 2, type: "withdrawn", corrects: ids, reason } }];
  });

const notaryOf = ({ rpc, chain: chainId, contract, fromBlock }: Notary) => {
  return { node: connect(rpc, chainId), chainId, contract, fromBlock };
};

const setTerm = (end: "opened" | "closed") => (aggregator: Hex, options: Options) =>
  anchor(options, (owner) => planTerm(end, aggregator, owner, notaryOf(options)));

async function listTerms(options: Notary & { owner: Hex }): Promise<void> {
  const terms = await termsOf(options.owner, notaryOf(options));
  console.log(terms.map(describeTerm).join("\n") || `${options.owner} has opened no term.`);
}

async function list(devices: Hex[], options: Notary & { owner: Hex }): Promise<void> {
  const found = await recordsOf(options.owner, options, devices.length > 0 ? devices : undefined);
  const lines = [...found].flatMap(([device, records]) =>
    records.map((record) => describeAttestation({ device, record })),
  );
  console.log(lines.join("\n") || `${options.owner} has no such records.`);
}

export default function (parent: Command): void {
  const onChain = (name: string, description: string) =>
    parent
      .command(name)
      .description(description)
      .addOption(rpcOption().makeOptionMandatory())
      .addOption(chainOption())
      .requiredOption("--contract <address>", "the Notary", parse.address)
      .option("--from-block <number>", "the block of the Notary's deployment", parse.integer(), 0);
  const command = (name: string, description: string) =>
    addKeyOptions(onChain(name, description), "the owner").option(
      "--dry-run",
      "show what would be anchored, and send nothing",
    );
  const successor = () =>
    new Option("--replaced-by <address>", "the device that takes its place").argParser(
      parse.address,
    );

  command("attest", "Tie a device's address to an instrument and its calibration")
    .argument("<device>", "its address", parse.address)
    .requiredOption("--serial <number>", "the instrument's serial number", identifier)
    .option("--calibration <reference>", "such as a certificate's number", identifier)
    .option("--from <date>", "readings count from this moment", parse.time)
    .option("--until <date>", "and up to this one", parse.time)
    .option("--correct", "void the device's other instrument records")
    .action((device: Hex, options: Options & Instrument) =>
      anchorInstruments([{ ...options, device }], options),
    );

  command("import", "Do the same for each row of a CSV file")
    .argument("<file>", "with columns address and serial, and perhaps calibration, from and until")
    .option("--correct", "void these devices' instrument records that the file does not repeat")
    .addOption(
      new Option("--date-order <order>", "for dates such as 01/02/2027").choices(["dmy", "mdy"]),
    )
    .option("--ignore-column <heading>", "leave it out; may be repeated", parse.each(String))
    .action(importSheet);

  command("revoke", "Disown what a device commits from some moment on")
    .argument("<device>", "its address", parse.address)
    .option("--since <date>", "such as when it was stolen (default: now)", parse.time)
    .option("--reason <text>", "for auditors")
    .addOption(successor())
    .action((device: Hex, options: Options & { since?: string }) => {
      const { since = new Date().toISOString(), reason, replacedBy } = options;
      return anchor(options, () => [
        { device, record: { version: 1, type: "revoked", since, reason, replacedBy } },
      ]);
    });

  command("retire", "Record that a device's history must end with its own last leaf")
    .argument("<device>", "its address", parse.address)
    .addOption(successor())
    .action((device: Hex, options: Options) =>
      anchor(options, () => [
        { device, record: { version: 1, type: "retired", replacedBy: options.replacedBy } },
      ]),
    );

  command("withdraw", "Void records that were wrong; auditors still see them")
    .argument("<device>", "its address", parse.address)
    .argument("<id...>", "as etch owner list gives them", parse.each(parse.hex(8)))
    .option("--reason <text>", "for auditors")
    .action(withdraw);

  command("open-term", "Have an aggregator's rounds count for the whole fleet, from now on")
    .argument("<aggregator>", "its address", parse.address)
    .action(setTerm("opened"));

  command("close-term", "Have an aggregator's later rounds count for nothing; this is for good")
    .argument("<aggregator>", "its address", parse.address)
    .action(setTerm("closed"));

  onChain("terms", "Show the terms of an owner's aggregators")
    .requiredOption("--owner <address>", "whose terms", parse.address)
    .action(listTerms);

  onChain("list", "Show an owner's records, with their ids")
    .argument("[device...]", "only these", parse.each(parse.address), [])
    .requiredOption("--owner <address>", "whose records", parse.address)
    .action(list);

  addSignCommand(parent);
}
