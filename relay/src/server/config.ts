import { dirname, parse as parsePath, resolve } from "node:path";
import { parse as parseYaml } from "yaml";
import { z } from "zod";
import { messageOf, UserError } from "../common/errors.js";
import { readUserText } from "../common/files.js";
import * as parse from "../common/parse.js";
import { DEFAULT_QUERIES } from "../domain/query-limiter.js";
import {
  DEFAULT_CATCH_UP_BLOCKS,
  DEFAULT_LIMITS,
  DEFAULT_ROUNDS,
  DEFAULT_TIMING,
} from "../domain/settings.js";
import { OP_STACK_ORACLE } from "../eth/quote.js";
import { isPostgresUrl } from "../store/store.js";
import { topicPrefix } from "../transport/mqtt/prefix.js";

/* docs/operators/settings.md explains each setting. */

const MAX_FILE_SIZE = 1 << 20;

/** Files and the environment give only text. A program may give numbers too. */
function setting<T>(read: (text: string) => T) {
  const scalar = z.union([z.string(), z.number(), z.bigint()], {
    error: ({ input }) => (input === undefined ? "It is missing." : "It must be a single value."),
  });
  return scalar.transform((value, context) => {
    try {
      if (value === "") throw new UserError("It is empty.");
      return read(`${value}`);
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error) });
      return z.NEVER;
    }
  });
}

/** A list, or its items with commas between them. */
function list<T>(read: (text: string) => T) {
  const split = (value: unknown) => (typeof value === "string" ? value.split(/\s*,\s*/) : value);
  const error = "It must be given, as a list.";
  return z.preprocess(split, z.array(setting(read), { error }).min(1, "It is empty."));
}

function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const known = Object.keys(shape).join(", ");
  return z.strictObject(shape, {
    error(issue) {
      if (issue.code === "unrecognized_keys") {
        return `There is no setting "${issue.keys.join('", "')}". It takes ${known}.`;
      }
      return `It must be given, as a section with some of ${known}.`;
    },
  });
}

const url =
  (...protocols: string[]) =>
  (text: string) => {
    if (URL.canParse(text) && protocols.includes(new URL(text).protocol.slice(0, -1))) return text;
    throw new UserError(`It must be a URL that starts with ${protocols.join(":// or ")}://.`);
  };

const matching = (pattern: RegExp, advice: string) => (text: string) => {
  if (pattern.test(text)) return text;
  throw new UserError(advice);
};

const text = setting(String);
const path = setting(String);
const database = setting(String);
const address = setting(parse.address);
const amount = setting(parse.amount);
const port = setting(parse.integer(0, 65_535));
const count = (min: number) => setting(parse.integer(min, 2 ** 40));
const milliseconds = setting(parse.integer(1, 2 ** 31 - 1));
const keystore = { keystore: path, passwordFile: path };

/** The key of an account that the relay sends from: in a keystore, or in an external signer. */
const accountKey = {
  keystore: path.optional(),
  passwordFile: path.optional(),
  signer: setting(url("https", "http")).optional(),
  account: address.optional(),
};

function checkAccountKey(
  context: z.core.ParsePayload<{ signer?: string; account?: string; keystore?: string }>,
): void {
  const { signer, account, keystore } = context.value;
  const fault = (message: string) =>
    context.issues.push({ code: "custom", message, input: undefined });
  if (!signer !== !account) fault("Give signer and account together.");
  if (signer && keystore) fault("Give signer or keystore, not both.");
}

const SCHEMA = section({
  database: database.default("etch.db"),
  key: section(keystore).optional(),
  formerKey: section(keystore).optional(),
  chain: section({
    id: setting(parse.chainId),
    rpc: list(url("https", "http")),
    contract: address,
    formerContracts: list(parse.address).default([]),
    startBlock: count(0).default(0),
    finality: setting(parse.finality).default("finalized"),
    pollMs: milliseconds.default(1000),
    batchSize: count(1).default(500),
    timeoutMs: milliseconds.default(20_000),
    maxCatchUpBlocks: count(1).default(DEFAULT_CATCH_UP_BLOCKS),
    tip: amount.optional(),
    l1FeeOracle: address.default(OP_STACK_ORACLE),
  }),
  broker: section({
    url: setting(url("mqtts", "mqtt")).optional(),
    listen: section({ host: text.default("127.0.0.1"), port: port.default(1883) }).optional(),
    ca: path.optional(),
    cert: path.optional(),
    key: path.optional(),
    username: text.optional(),
    passwordFile: path.optional(),
    topicPrefix: setting(topicPrefix).optional(),
    messagesPerSecond: count(1).optional(),
  })
    .refine(({ url, listen }) => !url || !listen, "Give url or listen, not both.")
    .refine(({ cert, key }) => !cert === !key, "Give cert and key together.")
    .refine(
      ({ url, ca, cert }) => url || !ca === !cert,
      "To listen with TLS, give ca, cert and key.",
    )
    .refine(
      ({ url, cert, ca }) => !url?.startsWith("mqtt:") || !(cert || ca),
      "Certificates need mqtts://.",
    )
    .prefault({}),
  http: section({
    host: text.default("127.0.0.1"),
    port: port.default(8080),
    token: text.optional(),
  }).optional(),
  aggregator: section({
    ...accountKey,
    owner: address,
    intervalMs: milliseconds.default(DEFAULT_ROUNDS.intervalMs),
    maxFee: amount.default(DEFAULT_ROUNDS.maxFeeWei),
    former: section(accountKey).check(checkAccountKey).optional(),
  })
    .check(checkAccountKey)
    .optional(),
  funding: section({
    ...accountKey,
    amount,
    below: amount,
    deviceDaily: amount,
    daily: amount,
    maxFee: amount.optional(),
  })
    .check(checkAccountKey)
    .refine(
      (terms) =>
        terms.amount > 0n && terms.amount <= terms.deviceDaily && terms.amount <= terms.daily,
      "The amount must be above zero, and within deviceDaily and daily.",
    )
    .optional(),
  archive: section({
    enabled: z.boolean().or(z.stringbool()).default(true),
    directory: path.optional(),
    intervalMs: milliseconds.optional(),
    pruneAfterDays: count(0).optional(),
  })
    .refine(
      ({ directory, pruneAfterDays }) => directory || pruneAfterDays === undefined,
      "To prune, name the directory.",
    )
    .prefault({}),
  webhooks: z
    .record(
      z.string(),
      section({ url: setting(url("https", "http")), secretFile: path }),
      "It must give each receiver under a name.",
    )
    .default({}),
  carriers: z
    .record(z.string(), section({ tokenFile: path }), "It must give each carrier under a name.")
    .default({}),
  sawtooth: section({ url: setting(url("https", "http")) }).optional(),
  limits: section({
    messagesPerSecond: count(1).default(500),
    window: count(1).default(DEFAULT_LIMITS.window),
    backlog: count(1).default(DEFAULT_LIMITS.backlog),
    bytesPerDay: count(1 << 16).default(DEFAULT_LIMITS.bytesPerDay),
  }).prefault({}),
  queries: section({
    devicePerMinute: count(0).default(DEFAULT_QUERIES.devicePerMinute),
    perSecond: count(1).default(DEFAULT_QUERIES.perSecond),
    gas: count(100_000).default(DEFAULT_QUERIES.gas),
  }).prefault({}),
  timing: section({
    retryMs: milliseconds.default(DEFAULT_TIMING.retryMs),
    resendMs: milliseconds.default(DEFAULT_TIMING.resendMs),
    stallMs: milliseconds.default(DEFAULT_TIMING.stallMs),
    quoteMs: milliseconds.default(DEFAULT_TIMING.quoteMs),
    leaseMs: milliseconds.default(DEFAULT_TIMING.leaseMs),
  }).prefault({}),
  logLevel: setting(
    matching(
      /^(debug|info|warn|error|silent)$/,
      "It is one of debug, info, warn, error and silent.",
    ),
  ).default("info"),
});

export type ConfigInput = z.input<typeof SCHEMA>;
type Settings = z.output<typeof SCHEMA>;
export type Config = Omit<Settings, "archive"> & { archive: ReturnType<typeof archiveOf> };

/** By default it lies beside a SQLite file. PostgreSQL has no such place, so that is given. */
function archiveOf({ database, archive }: Settings, forPostgres?: string) {
  const { enabled, directory: named, ...rest } = archive;
  const beside = database === ":memory:" ? undefined : `${database}.archive`;
  const directory = named ?? (isPostgresUrl(database) ? forPostgres : beside);
  return enabled && directory ? { ...rest, directory, isDefault: !named } : undefined;
}

/** Names every fault at once. It never repeats a value, which may be a secret. */
export function parseConfig(
  input: unknown,
  source = "the configuration",
  defaultArchive?: string,
): Config {
  const parsed = SCHEMA.safeParse(input);
  if (parsed.success) return { ...parsed.data, archive: archiveOf(parsed.data, defaultArchive) };
  const faults = parsed.error.issues.map(
    ({ path, message }) => `\n  ${path.join(".") || "top level"}: ${message}`,
  );
  throw new UserError(`${source} is not valid:${faults.join("")}`);
}

/** Each setting's place, and the schema under its default. */
function* settingsOf(
  schema: z.core.$ZodType,
  place: string[] = [],
): Generator<[string[], unknown]> {
  let inner = schema;
  while ("innerType" in inner._zod.def) inner = inner._zod.def.innerType as z.core.$ZodType;
  if (!(inner instanceof z.ZodObject)) yield [place, inner];
  else
    for (const [name, child] of Object.entries(inner.shape))
      yield* settingsOf(child, [...place, name]);
}

/** The sections whose entries have names of the user's, and the setting in each that is a file. */
const FILES_OF_NAMED = { webhooks: "secretFile", carriers: "tokenFile" };

type Tree = Record<string, unknown>;

const isTree = (value: unknown): value is Tree =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function put(tree: Tree, [name = "", ...rest]: string[], value: string): void {
  if (rest.length === 0) {
    tree[name] = value;
    return;
  }
  tree[name] ||= {};
  if (isTree(tree[name])) put(tree[name], rest, value);
}

async function readTree(file: string): Promise<Tree> {
  const yaml = await readUserText(file, MAX_FILE_SIZE);
  let tree: unknown;
  try {
    // With no types, YAML cannot take an address for a number, or round a large one.
    tree = parseYaml(yaml.replace(/\r\n?/g, "\n"), { schema: "failsafe", logLevel: "error" }) ?? {};
  } catch (error) {
    throw new UserError(`${file}: ${messageOf(error).split(/:?\n/)[0]}`);
  }
  if (!isTree(tree)) throw new UserError(`${file} must hold settings, as in "database: etch.db"`);
  return tree;
}

/**
 * Reads a YAML file, by default the one that ETCH_CONFIG names, and then the environment, where
 * `chain.pollMs` is ETCH_CHAIN_POLL_MS. Paths in the file are relative to it.
 */
export async function loadConfig(given?: string, env = process.env): Promise<Config> {
  const file = given ?? env.ETCH_CONFIG;
  const tree = file ? await readTree(file) : {};
  if (file) tree.database ??= "etch.db";
  for (const [place, schema] of settingsOf(SCHEMA)) {
    const value = place.reduce<unknown>((at, name) => (isTree(at) ? at[name] : undefined), tree);
    if (file && value && typeof value === "string") {
      const isFile =
        schema === path || (schema === database && !isPostgresUrl(value) && value !== ":memory:");
      if (isFile) put(tree, place, resolve(dirname(file), value));
    }
    const override = env[`ETCH_${place.join("_").replace(/[A-Z]/g, "_$&").toUpperCase()}`];
    if (override) put(tree, place, override);
  }
  for (const [name, field] of Object.entries(FILES_OF_NAMED)) {
    const named = tree[name];
    for (const each of isTree(named) ? Object.values(named) : []) {
      if (!file || !isTree(each) || typeof each[field] !== "string") continue;
      each[field] &&= resolve(dirname(file), each[field]);
    }
  }
  if (Object.keys(tree).length === 0) {
    throw new UserError("there is no configuration: give --config, or set ETCH_CONFIG");
  }
  // systemd names the one folder that the service may write.
  const state = env.STATE_DIRECTORY?.split(":")[0] ?? dirname(file ?? ".");
  return parseConfig(tree, file, resolve(state, `${file ? parsePath(file).name : "etch"}.archive`));
}
