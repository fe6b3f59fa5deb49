import type { Hex } from "../../protocol/bytes.js";
import type { Device } from "./device.js";

/** Part of a batch's leaves or of a call, until the rest arrives. Each field is a column of `pieces`. */
export class Piece {
  device: Hex = "";
  /** The stream of leaves, or the hash of a call. */
  subject: Hex = "";
  start = 0;
  length = 0;
  stream: Hex = "";
  /** A call's nonce and whole size. */
  nonce: number | null = null;
  total: number | null = null;
  /** Read from the database only when the rest is there. */
  bytes: Buffer | null = null;
}

/** Pieces that follow on from `start` without a gap, as far as `end`, and where they reach. */
export function runOf(device: Device, subject: Hex, start: number, end: number) {
  const pieces: Piece[] = [];
  let reach = start;
  const inRange = device.pieces.filter(
    (piece) => piece.start < end && piece.start + piece.length > start && piece.subject === subject,
  );
  for (const piece of inRange.sort((a, b) => a.start - b.start)) {
    if (piece.start > reach || reach >= end) break;
    if (piece.start + piece.length <= reach) continue;
    pieces.push(piece);
    reach = piece.start + piece.length;
  }
  return { pieces, reach: Math.min(reach, end) };
}

export function dropPieces(device: Device, unwanted: (piece: Piece) => boolean): void {
  if (device.pieces.length > 0) device.pieces = device.pieces.filter((p) => !unwanted(p));
}
