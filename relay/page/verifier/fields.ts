// The form's fields. Each stands for an option of `etch verify`, `etch audit` or `etch report`.
import { messageOf, UserError } from "../../src/common/errors.js";
import * as parse from "../../src/common/values.js";
import { namesIn } from "../../src/evidence/devices.js";
import { parseLimit } from "../../src/evidence/report/limits.js";

export interface Field {
  label: string;
  hint: string;
  read(text: string): unknown;
}

const listOf =
  <T>(read: (text: string) => T) =>
  (text: string): T[] =>
    text.split(",").map((each) => read(each.trim()));

const time = (text: string) => Date.parse(parse.time(text));

export const TRUST = {
  rpc: { label: "Node", hint: "The URL of an Ethereum node", read: (text: string) => text },
  chainId: { label: "Chain id", hint: "Such as 1 for Ethereum's main chain", read: parse.chainId },
  contracts: { label: "Contract", hint: "The Notary's address", read: listOf(parse.address) },
  owner: { label: "Owner", hint: "The address that vouches for the devices", read: parse.address },
} satisfies Record<string, Field>;

export const SCOPE = {
  devices: {
    label: "Devices",
    hint: "Addresses or serials, with commas. Empty means all of the owner's.",
    read: (text: string) => namesIn([text]),
  },
  limits: {
    label: "Limits",
    hint: "Such as 2..8, or Cel=2..8, %RH=..60",
    read: listOf(parseLimit),
  },
  since: { label: "Since", hint: "Such as 2027-03-30T08:00Z", read: time },
  until: { label: "Until", hint: "Such as 2027-04-01T17:00+02:00", read: time },
} satisfies Record<string, Field>;

export const RARE = {
  fromBlock: { label: "From block", hint: "The Notary's deployment", read: parse.integer() },
  toBlock: {
    label: "To block",
    hint: 'A number, or "export" for where the export ends',
    read: (text: string) => (text === "export" ? text : parse.integer()(text)),
  },
  aggregators: {
    label: "Aggregators",
    hint: "Any that the owner has not named",
    read: listOf(parse.address),
  },
  finality: {
    label: "Finality",
    hint: "A depth in blocks, if not the node's tag",
    read: parse.finality,
  },
  stream: { label: "Stream", hint: "This one alone", read: parse.hex(8) },
  maxSilenceMs: { label: "Longest silence", hint: "Such as 15min", read: parse.duration },
  from: { label: "First index", hint: "In place of a time window", read: parse.integer() },
  to: { label: "Last index", hint: "In place of a time window", read: parse.integer() },
  blockHash: {
    label: "Block hash",
    hint: "Checks an offline proof with no node",
    read: parse.hex(32),
  },
  title: { label: "Title", hint: "For the report", read: (text: string) => text },
} satisfies Record<string, Field>;

const FIELDS = { ...TRUST, ...SCOPE, ...RARE };

type Given = { [Name in keyof typeof FIELDS]?: ReturnType<(typeof FIELDS)[Name]["read"]> };

export type Settings = Given &
  Required<Pick<Given, "chainId" | "contracts">> & { failOnHoles: boolean };

/** Names the field at fault, so that the page can put the focus there. */
export class FieldError extends UserError {
  constructor(
    readonly field: keyof Given,
    why: string,
  ) {
    super(`${FIELDS[field].label}: ${why}`);
  }
}

function readField(form: FormData, name: keyof Given) {
  const text = `${form.get(name)}`.trim();
  try {
    return text ? FIELDS[name].read(text) : undefined;
  } catch (error) {
    throw new FieldError(name, messageOf(error));
  }
}

export function readSettings(form: FormData): Settings {
  const names = Object.keys(FIELDS) as (keyof Given)[];
  const given: Given = Object.fromEntries(names.map((name) => [name, readField(form, name)]));
  const { rpc, blockHash, chainId, contracts, devices, owner, since, until, stream, from, to } =
    given;
  if (blockHash && (rpc || owner))
    throw new FieldError("blockHash", "It takes the place of a node and an owner.");
  if (!rpc && !blockHash) throw new FieldError("rpc", "Name a node that you trust.");
  if (!chainId) throw new FieldError("chainId", "Name the chain.");
  if (!contracts) throw new FieldError("contracts", "Name the Notary.");
  if (!devices && !owner)
    throw new FieldError("owner", "Name the owner that you trust, or the devices.");
  if ((since ?? 0) > (until ?? Infinity))
    throw new FieldError("until", "It is before the window's start.");
  if ((from ?? 0) > (to ?? Infinity)) throw new FieldError("to", "It is below the first.");
  if ((since ?? until) !== undefined && (stream ?? from ?? to) !== undefined) {
    throw new FieldError("since", "A window cannot go with a stream or indices.");
  }
  return { ...given, chainId, contracts, failOnHoles: form.has("failOnHoles") };
}
