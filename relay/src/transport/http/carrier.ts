// How a gateway or a phone brings a device's packets. docs/operators/carriers.md describes it.

import type { FastifyInstance } from "fastify";
import { z } from "zod";
import type { Hex } from "../../protocol/bytes.js";
import { MAX_PACKET_SIZE } from "../../protocol/codes.js";
import { presents } from "./access.js";

const MAX_PACKETS = 64;
/** Room for that many of the longest packets, in base64 with every slash escaped. */
const MAX_BODY_SIZE = 3 * MAX_PACKETS * MAX_PACKET_SIZE;

export interface Carrier {
  token: string;
  /** Gives the packets to take back, or why there are none. */
  carry(device: Hex, packets: Buffer[]): Promise<Buffer[] | "busy" | "cannotStore">;
}

const path = z.object({
  address: z
    .string()
    .toLowerCase()
    .regex(/^0x[0-9a-f]{40}$/, "must be 0x and 40 hex digits"),
});
const packet = z
  .base64("must be base64")
  .transform((text) => Buffer.from(text, "base64"))
  .refine(
    ({ length }) => length > 0 && length <= MAX_PACKET_SIZE,
    `must be 1 to ${MAX_PACKET_SIZE} bytes`,
  );
const body = z.object({ packets: z.array(packet).min(1).max(MAX_PACKETS) });

export function addCarriers(app: FastifyInstance, carriers: Carrier[]): void {
  const checks = carriers.map((carrier) => ({ carrier, isOwn: presents(carrier.token) }));
  app.decorateRequest("carrier");
  app.addHook("onRequest", async (request, reply) => {
    const carrier = checks.find(({ isOwn }) => isOwn(request))?.carrier;
    if (carrier) return request.setDecorator("carrier", carrier);
    const error = "this needs the token of one of the relay's carriers";
    return reply.code(401).header("www-authenticate", "Bearer").send({ error });
  });

  app.post("/carry/:address", { bodyLimit: MAX_BODY_SIZE }, async (request, reply) => {
    const { address } = path.parse(request.params);
    const { packets } = body.parse(request.body);
    const result = await request.getDecorator<Carrier>("carrier").carry(address, packets);
    if (result === "busy") return reply.code(429).send({ error: "too many packets at once" });
    if (result === "cannotStore") {
      return reply.code(503).send({ error: "the relay cannot write to its database" });
    }
    return { packets: result.map((each) => each.toString("base64")) };
  });
}
