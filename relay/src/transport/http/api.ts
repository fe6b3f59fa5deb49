// docs/auditors/package.md and docs/operators/operating.md describe these routes.

import type { FastifyInstance, FastifyReply } from "fastify";
import { z } from "zod";
import { STATUSES } from "../../domain/status.js";
import type { ChainNode, Finality } from "../../eth/node.js";
import { NodeError } from "../../eth/rpc.js";
import { type Entry, summarise } from "../../evidence/entry.js";
import { NotFoundError } from "../../evidence/final-batch.js";
import { checkProof } from "../../evidence/proof/check.js";
import { formatProof, MAX_PROOF_SIZE, ProofError } from "../../evidence/proof/proof.js";
import { CannotCheckError } from "../../evidence/verdict.js";
import type { Hex } from "../../protocol/bytes.js";
import { readFeed } from "../../service/feed/feed.js";
import { readChain } from "../../store/chain-state.js";
import { proofFromStore } from "../../store/final-batches.js";
import { type FleetView, listDevices, showDevice, showFleet } from "../../store/fleet.js";
import type { Store } from "../../store/store.js";
import { pageOfReadings } from "./readings.js";

export interface ApiOptions {
  store: Store;
  /** The relay's own node, for checking proofs. */
  node: ChainNode;
  finality: Finality;
  /** Whatever keeps this relay from its work. It is ready when there is nothing. */
  faults(): Promise<string[]>;
}

export type FleetAnswer = FleetView & { faults: string[] };

export type Verdict =
  | { verdict: "invalid"; valid: false; reason: string }
  | {
      verdict: "valid";
      valid: true;
      device: Hex;
      label: string;
      stream: Hex;
      index: number;
      summary: string;
      entry: Entry;
      block: number;
      time: number;
    };

const hex = (size: number) =>
  z
    .string()
    .toLowerCase()
    .regex(new RegExp(`^0x[0-9a-f]{${2 * size}}$`), `must be 0x and ${2 * size} hex digits`);
const whole = (min: number, max: number) => z.coerce.number().int().min(min).max(max);
const index = whole(0, 2 ** 48);
const limit = whole(1, 1000).default(100);
const stream = hex(8).optional();

const ofDevice = z.object({ address: hex(20) });
const ofReading = ofDevice.extend({ index });
const fleetQuery = z.object({ minutes: whole(1, 7 * 1440).default(60) });
const devicesQuery = z.object({
  search: z
    .string()
    .max(200)
    .regex(/^[^\0]*$/)
    .optional(),
  status: z.enum([...STATUSES, "stuck"]).optional(),
  offset: index.default(0),
  limit,
});
const time = z
  .union(
    [
      z.iso.datetime({ offset: true }),
      z.iso.datetime({ offset: true, precision: -1 }),
      z.iso.date(),
    ],
    "must be a date, or a time with its zone",
  )
  .transform(Date.parse)
  .optional();
const readingsQuery = z.object({
  stream,
  from: z.literal("last").or(index).default(0),
  since: time,
  until: time,
  limit,
});
const feedQuery = z.object({
  after: z.string().default(""),
  limit: whole(1, 10_000).default(1000),
});
const proofQuery = z.object({ stream, offline: z.stringbool().default(false) });

/** The relay stands in for the user: its own chain and contracts, and a device that it enrolled. */
async function judge({ store, node, finality }: ApiOptions, file: Buffer): Promise<Verdict> {
  const chain = await readChain(store);
  const contracts = chain.contracts.map(({ address }) => address);
  let label = "";
  const device = async (named: Hex) => {
    const enrolled = await showDevice(store, named).catch((error) =>
      Promise.reject(error instanceof NotFoundError ? new ProofError(error.message) : error),
    );
    label = enrolled.label;
    return enrolled.address;
  };
  const checked = await checkProof(file, {
    chainId: chain.chainId,
    contracts,
    device,
    node,
    finality,
  });
  if (!checked.valid) return checked;
  const { verdict, valid, proof, block, time } = checked;
  const { device: named, entry } = proof;
  const { stream, index } = entry;
  const summary = summarise(entry);
  return { verdict, valid, device: named, label, stream, index, summary, entry, block, time };
}

/** It is an error status, so that no client can take it for "invalid". */
function answerCannotCheck(error: unknown, reply: FastifyReply): FastifyReply {
  if (!(error instanceof CannotCheckError)) throw error;
  const { verdict, message: reason, cause } = error;
  const isOfNode = cause instanceof NodeError;
  if (cause instanceof Error && !isOfNode && !(cause instanceof SyntaxError)) throw cause;
  return reply.code(isOfNode ? 502 : 422).send({ verdict, reason, error: reason });
}

export function addApi(app: FastifyInstance, options: ApiOptions): void {
  const { store, node } = options;

  app.get("/api/fleet", async ({ query }): Promise<FleetAnswer> => {
    const fleet = await showFleet(store, fleetQuery.parse(query).minutes);
    return { ...fleet, faults: await options.faults() };
  });
  app.get("/api/feed", async ({ query }) => {
    const { after, limit } = feedQuery.parse(query);
    return (await readFeed(store, after, limit)).page;
  });
  app.get("/api/devices", ({ query }) => listDevices(store, devicesQuery.parse(query)));
  app.get("/api/devices/:address", ({ params }) =>
    showDevice(store, ofDevice.parse(params).address),
  );

  app.get("/api/devices/:address/readings", async ({ params, query }) => {
    const { address } = ofDevice.parse(params);
    const page = await pageOfReadings(store, address, readingsQuery.parse(query));
    // An empty page must not hide a mistyped address.
    if (page.entries.length === 0) await showDevice(store, address);
    return page;
  });

  app.get("/api/devices/:address/proofs/:index", async ({ params, query }, reply) => {
    const { address, index } = ofReading.parse(params);
    const { stream, offline } = proofQuery.parse(query);
    const proof = await proofFromStore(store, address, index, stream);
    if (offline)
      proof.offline = await (await import("../../evidence/proof/offline.js")).gatherOffline(
        node,
        proof,
      );
    return reply.type("application/json").send(formatProof(proof));
  });

  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, (_, body, done) => done(null, body));
  app.post<{ Body?: Buffer }>("/api/verify", { bodyLimit: MAX_PROOF_SIZE }, ({ body }, reply) =>
    judge(options, body ?? Buffer.alloc(0)).catch((error) => answerCannotCheck(error, reply)),
  );
}
