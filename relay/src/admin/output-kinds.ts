// The files that `-o` writes, and when a new one may take the place of an old one.
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { readUserFile } from "../common/files.js";
import type { OutputKind } from "../common/output.js";
import { decodeChunks } from "../common/text.js";
import { MAX_PROOF_SIZE, parseProof } from "../evidence/proof/proof.js";

/** The first and last of some consecutive indices. */
type Run = [number, number];

/** The indices in an export, for each device and stream. `leaf` finds those three in a line. */
async function runsIn(path: string, leaf: RegExp): Promise<Map<string, Run[]>> {
  const streams = new Map<string, Run[]>();
  const input = Readable.from(decodeChunks(path, createReadStream(path)));
  for await (const line of createInterface({ input })) {
    const [, device, stream, digits] = leaf.exec(line) ?? [];
    if (!digits) continue;
    const [name, index] = [`stream ${stream} of ${device}`, Number(digits)];
    const runs = streams.get(name) ?? [];
    const last = runs.at(-1);
    if (last && index >= last[0] && index <= last[1] + 1) last[1] = Math.max(last[1], index);
    else streams.set(name, runs).get(name)?.push([index, index]);
  }
  return streams;
}

const findLostLeaves = (leaf: RegExp) => async (old: string, draft: string) => {
  const [before, after] = [await runsIn(old, leaf), await runsIn(draft, leaf)];
  if (before.size === 0) return "what it holds cannot be compared with this export";
  for (const [name, runs] of before) {
    const kept = after.get(name) ?? [];
    const lost = runs.find(([from, to]) => !kept.some(([a, b]) => a <= from && to <= b));
    if (lost)
      return `it holds indices ${lost[0]} to ${lost[1]} of ${name}, and this export lacks some`;
  }
  return undefined;
};

export const EXPORT_OUTPUT: OutputKind = {
  name: "an export in JSON Lines",
  start: /^\{"format":"etch-export\//,
  findLoss: findLostLeaves(/"device":"(0x\w+)","stream":"(0x\w+)","index":(\d+)/),
};

export const CSV_OUTPUT: OutputKind = {
  name: "an export in CSV",
  // The whole header, since a sheet with a column of the user's own is the user's work.
  start:
    /^device,stream,index,kind,time,uptime_ms,name,value,unit,transaction(,sum,recorded)?\r?\n/,
  findLoss: findLostLeaves(/^(0x\w+),(0x\w+),(\d+),/),
};

/** An offline proof cannot be made again once nodes have pruned its block. */
async function findLostOfflineProof(old: string, draft: string) {
  const read = (path: string) => readUserFile(path, MAX_PROOF_SIZE).then(parseProof);
  const [before, after] = [await read(old).catch(() => undefined), await read(draft)];
  if (!before?.offline) return undefined;
  const isSame = after.transaction === before.transaction && after.root === before.root;
  if (after.offline && isSame && after.index === before.index) return undefined;
  return `it is an offline proof of index ${before.index} of ${before.device}, and this is not`;
}

export const PROOF_OUTPUT: OutputKind = {
  name: "a proof",
  start: /^\{\s*"format":\s*"etch-proof\//,
  findLoss: findLostOfflineProof,
};

export const BINDINGS_OUTPUT: OutputKind = {
  name: "a header from etch bindgen",
  start: /^\/\* Written by `etch bindgen`/,
};

export const REPORT_OUTPUT: OutputKind = {
  name: "a report",
  start: /^<!doctype html><html lang="en" data-etch="report">/,
};

export const VERIFIER_OUTPUT: OutputKind = {
  name: "the browser's verifier",
  start: /^<!doctype html>\s*<html lang="en" data-etch="verifier">/,
};
