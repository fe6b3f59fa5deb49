import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../../relay/support/waiting.js";

export const UNROLLINGS = [1, 2, 3, 4, 6, 8, 12];
export const LENGTHS = [224, 256, 384, 512];

export interface Message {
  bytes: Buffer;
  bits: number;
  sha3?: boolean;
  stalls?: boolean;
}

function encode({ bytes, bits, sha3, stalls }: Message): string {
  // What follows the message in its last word must not matter.
  const words = Buffer.concat([bytes, Buffer.alloc(8 - (bytes.length % 8), 0xee)]).swap64();
  const mode = LENGTHS.indexOf(bits) * 4 + (sha3 ? 2 : 0) + (stalls ? 1 : 0);
  return `${mode.toString(2)} ${bytes.length} ${words.toString("hex").replace(/.{16}/g, "$& ")}\n`;
}

/** For each unrolling, each message's clocks and all 64 bytes of its `digest` port. */
export function simulate(messages: Message[]) {
  const file = join(scratchFolder(), "cases");
  writeFileSync(file, messages.map(encode).join(""));
  const lines = execFileSync(`${process.env.ETCH_KECCAK_BENCH}`, [`+cases=${file}`], {
    encoding: "utf8",
    maxBuffer: 2 ** 26,
  });
  return UNROLLINGS.map((rounds) => {
    const found = [...lines.matchAll(new RegExp(`^${rounds} (\\d+) (\\w{128})$`, "gm"))];
    assert.equal(found.length, messages.length);
    const results = found.map(([, clocks, digest]) => ({
      clocks: Number(clocks),
      digest: Buffer.from(digest, "hex").reverse().toString("hex"),
    }));
    return { rounds, results };
  });
}

/** The clocks that one more block of Keccak-256 takes, by rounds for each clock. */
export function measureBlock(): Record<number, number> {
  const runs = simulate([136, 272].map((size) => ({ bytes: Buffer.alloc(size), bits: 256 })));
  return Object.fromEntries(
    runs.map(({ rounds, results: [short, long] }) => [rounds, long.clocks - short.clocks]),
  );
}
