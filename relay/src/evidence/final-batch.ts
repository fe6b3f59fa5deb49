import { UserError } from "../common/errors.js";
import type { Buffer, Hex } from "../protocol/bytes.js";
import type { Header } from "../protocol/commitment.js";
import { leafHash } from "../protocol/merkle.js";
import type { RoundPath } from "../protocol/round.js";
import type { Anchor } from "./proof/proof.js";

/** A batch with its leaves, and the place in a final block where it was committed. */
export interface FinalBatch extends Header {
  anchor: Anchor;
  leaves: Buffer[];
}

/** What a final round holds of one device: its entry, or nothing. */
export interface DeviceRound {
  device: Hex;
  aggregator: Hex;
  number: number;
  block: number;
  path: RoundPath;
}

/** Leaves `from` to `to` of one stream, both included; by default, everything. */
export interface Range {
  stream?: Hex;
  from?: number;
  to?: number;
}

/** A stretch of time, both ends included: Unix time in milliseconds. Either end may be open. */
export interface Window {
  since?: number;
  until?: number;
}

export const isWindow = ({ since, until }: Window): boolean =>
  since !== undefined || until !== undefined;

/** There is no such device, stream or reading. */
export class NotFoundError extends UserError {}

export const hashesOf = ({ hashId, leaves }: FinalBatch): Buffer[] =>
  leaves.map((leaf) => leafHash(hashId, leaf));

/** An index means nothing without its stream, so the user must name one if there are several. */
export function onlyStream(device: Hex, streams: Hex[]): Hex {
  const [stream] = streams;
  if (!stream) throw new NotFoundError(`nothing from ${device} has reached the chain`);
  if (streams.length === 1) return stream;
  throw new UserError(
    `${device} has several streams; name one of ${streams.join(", ")} (the latest)`,
  );
}
