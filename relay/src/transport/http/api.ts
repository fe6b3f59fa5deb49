// docs/auditors/proofs.md and docs/operators/operating.md describe these routes.

import type { FastifyInstance } from "fastify";
import { z } from "zod";
import { STATUSES } from "../../domain/status.js";
import type { ChainNode, Finality } from "../../eth/node.js";
import { summarise } from "../../evidence/entry.js";
import { NotFoundError } from "../../evidence/final-batch.js";
import { formatProof, MAX_PROOF_SIZE, ProofError, parseProof } from "../../evidence/proof/proof.js";
import { verifyProof } from "../../evidence/proof/verify.js";
import type { Hex } from "../../protocol/bytes.js";
import { readChain } from "../../store/chain-state.js";
import { proofFromStore } from "../../store/final-batches.js";
import { listDevices, showDevice, showFleet } from "../../store/fleet.js";
import type { Store } from "../../store/store.js";
import { pageOfReadings } from "./readings.js";

export interface ApiOptions {
  store: Store;
  /** The relay's own node, for checking proofs. */
  node: ChainNode;
  finality: Finality;
}

export type Verdict =
  | { valid: false; reason: string }
  | {
      valid: true;
      device: Hex;
      label: string;
      index: number;
      summary: string;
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
const readingsQuery = z.object({ stream, from: z.literal("last").or(index).default(0), limit });
const proofQuery = z.object({ stream, offline: z.stringbool().default(false) });

/** The relay stands in for the user: its own chain and contracts, and a device that it enrolled. */
async function judge({ store, node, finality }: ApiOptions, file: Buffer): Promise<Verdict> {
  const chain = await readChain(store);
  const contracts = chain.contracts.map(({ address }) => address);
  try {
    const proof = parseProof(file);
    const { address: device, label } = await showDevice(store, proof.device);
    const expected = { chainId: chain.chainId, contracts, device };
    const { block, time } = await verifyProof(proof, expected, { node, finality });
    const summary = summarise(proof.entry);
    return { valid: true, device, label, index: proof.index, summary, block, time };
  } catch (error) {
    if (error instanceof ProofError || error instanceof NotFoundError)
      return { valid: false, reason: error.message };
    throw error;
  }
}

export function addApi(app: FastifyInstance, options: ApiOptions): void {
  const { store, node } = options;

  app.get("/api/fleet", ({ query }) => showFleet(store, fleetQuery.parse(query).minutes));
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
  app.post<{ Body?: Buffer }>("/api/verify", { bodyLimit: MAX_PROOF_SIZE }, ({ body }) =>
    judge(options, body ?? Buffer.alloc(0)),
  );
}
