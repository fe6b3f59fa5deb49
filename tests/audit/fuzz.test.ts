// Damages the files that users hand us. A moment in `make test`, and FUZZ_SECONDS in `make fuzz`.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import fc from "fast-check";
import { audit } from "../../relay/src/audit/audit.js";
import { exportLines } from "../../relay/src/audit/export.js";
import { UserError } from "../../relay/src/errors.js";
import { readEnrolments } from "../../relay/src/fleet/import.js";
import { connect } from "../../relay/src/options/chain.js";
import { finalBatches, proofFromStore } from "../../relay/src/proof/batches.js";
import { gatherOffline } from "../../relay/src/proof/offline.js";
import { formatProof, parseProof } from "../../relay/src/proof/proof.js";
import { verifyProof } from "../../relay/src/proof/verify.js";
import { saved } from "../e2e/cli.js";
import { EPOCH, History, reading, startWorld } from "./history.js";

const world = await startWorld();
after(() => world.stop());
const { anvil, chainId, contract, store } = world;
const history = new History(world);
const device = history.address;
await history.commit([...(await history.boot(EPOCH)), reading(EPOCH, "a"), reading(EPOCH, "b")]);
const expected = { chainId, contracts: [contract], device };
const node = connect(anvil.url, chainId);

const insertions = fc.oneof(
  fc.string({ maxLength: 3 }),
  fc.constantFrom("null", "-1", "1e99", "[]", "{}", '""', "00", "ff", "\n", ",", ";"),
);
const values = fc.jsonValue({ maxDepth: 1 }).map((value) => JSON.stringify(value));

/** The text with a few pieces cut out or put in, or with one of its JSON values replaced. */
function damaged(text: string): fc.Arbitrary<string> {
  const edits = fc.array(fc.tuple(fc.nat(text.length), fc.nat(4), insertions), {
    minLength: 1,
    maxLength: 3,
  });
  const spliced = edits.map((all) =>
    all.reduce((sum, [at, cut, put]) => sum.slice(0, at) + put + sum.slice(at + cut), text),
  );
  const fields = [...text.matchAll(/(?<=": ?)("[^"]*"|\d+)/g)];
  if (fields.length === 0) return spliced;
  const replaced = fc
    .tuple(fc.constantFrom(...fields), values)
    .map(
      ([field, value]) =>
        text.slice(0, field.index) + value + text.slice(field.index + field[0].length),
    );
  return fc.oneof(spliced, replaced);
}

/** It may refuse, with a message for the user; anything else that it throws is a fault. */
function fuzz(name: string, text: string, use: (text: string) => Promise<unknown>): void {
  test(name, async () => {
    await use(text);
    const seconds = Number(process.env.FUZZ_SECONDS);
    const limits = seconds
      ? { numRuns: Infinity, interruptAfterTimeLimit: (seconds * 1000) / 3 }
      : {};
    const property = fc.asyncProperty(damaged(text), async (changed) => {
      await use(changed).catch((error) => error instanceof UserError || Promise.reject(error));
    });
    await fc.assert(property, limits);
  });
}

const proof = await proofFromStore(store, device, 2);
proof.offline = await gatherOffline(node, proof);
const blockHash = (await anvil.provider.getBlock(proof.block))!.hash!;
let exported = "";
for await (const batch of finalBatches(store, device)) exported += exportLines(batch);

fuzz("a damaged proof fails, or says the same", formatProof(proof), async (text) => {
  const parsed = parseProof(Buffer.from(text));
  await verifyProof(parsed, expected, { blockHash });
  assert.equal(formatProof(parsed), formatProof(proof));
});

fuzz("a damaged export fails its audit, or holds each reading", exported, async (text) => {
  const report = await audit({ ...expected, node, finality: 0, paths: [saved(text, "export")] });
  if (!report.passed) throw new UserError("the audit failed");
  assert.equal(report.readings, 2);
  for (const value of ['"a"', '"b"']) assert.ok(text.includes(value));
});

fuzz(
  "a damaged sheet is refused, or gives addresses",
  `address,label\n${device},"a,b"\n`,
  async (text) => {
    for (const { address } of await readEnrolments(saved(text, "sheet")))
      assert.match(address, /^0x[0-9a-f]{40}$/);
  },
);
