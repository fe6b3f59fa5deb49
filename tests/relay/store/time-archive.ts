// Writes an archive of one batch every ten seconds, and times a proof from it. See docs/operators/archive.md.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { proofFromExport } from "../../../relay/src/evidence/audit/extract.js";
import { openEvidence } from "../../../relay/src/service/archive/evidence.js";
import { refill } from "../../../relay/src/service/archive/refill.js";
import { Archive } from "../../../relay/src/store/archive/archive.js";
import { openStore } from "../../../relay/src/store/store.js";
import { batchRecord } from "../support/records.js";
import { scratchFolder } from "../support/waiting.js";

const WRITES = Number(process.env.WRITES ?? 8640);
const DEVICE = `0x${"11".repeat(20)}`;

async function timed(name: string, work: () => Promise<unknown>) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  console.log(`${name}: ${((user + system) / 1e6).toFixed(2)} s of CPU`);
}

const directory = scratchFolder();
let archive = new Archive(directory);
for (let i = 0; i < WRITES; i++) {
  if (i % 8640 === 0) archive = new Archive(directory);
  await archive.write([batchRecord(DEVICE, 10 * i, 10)]);
}
const sizes = readdirSync(directory).map((name) => statSync(join(directory, name)).size);
console.log(`${WRITES} writes: ${sizes.length} files, ${sizes.reduce((a, b) => a + b)} bytes`);
const index = 5 * WRITES;
await timed("a proof", () =>
  proofFromExport(openEvidence([directory], { devices: [DEVICE], index }), DEVICE, index),
);
await timed("a refill", async () =>
  refill(await openStore(join(scratchFolder(), "db")), archive, 1n),
);
