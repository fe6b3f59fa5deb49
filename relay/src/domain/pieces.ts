import type { Hex } from "../protocol/bytes.js";
import type { Account, Piece } from "./account.js";

/** Pieces that follow on from `start` without a gap, as far as `end`, and where they reach. */
export function runOf(account: Account, subject: Hex, start: number, end: number) {
  const pieces: Piece[] = [];
  let reach = start;
  const inRange = account.pieces.filter(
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

export function dropPieces(account: Account, unwanted: (piece: Piece) => boolean): void {
  if (account.pieces.length > 0) account.pieces = account.pieces.filter((p) => !unwanted(p));
}
