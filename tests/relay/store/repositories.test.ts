// No compiler reads the repositories' SQL, so these run what other tests ask of only one database.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Counters } from "../../../relay/src/domain/counters.js";
import { joinChain } from "../../../relay/src/store/chain-state.js";
import * as enrolment from "../../../relay/src/store/enrolment.js";
import * as final from "../../../relay/src/store/final-batches.js";
import { fleetTotal, listDevices, showDevice, showFleet } from "../../../relay/src/store/fleet.js";
import { readHistory, replaceHoles, saveFormerStream } from "../../../relay/src/store/holes.js";
import { policyStates } from "../../../relay/src/store/policies.js";
import { writeSample } from "../../../relay/src/store/samples.js";
import { insert, query } from "../../../relay/src/store/session.js";
import { openStore } from "../../../relay/src/store/store.js";
import { startPostgres } from "../support/servers.js";

const postgres = await startPostgres();
after(() => postgres.stop());

const DATABASES = { SQLite: async () => ":memory:", PostgreSQL: postgres.database };
const [device, other] = ["0x01", "0x02"];
const stream = `0x${"ab".repeat(8)}`;

for (const [name, database] of Object.entries(DATABASES)) {
  test(`the repositories on ${name}`, async (t) => {
    const store = await openStore(await database());
    t.after(store.close);
    await joinChain(store, 1n, "0x", []);

    await t.test("enrolment", async () => {
      assert.equal(await enrolment.enrol(store, [{ address: device, label: "Cork 5%" }]), 1);
      const again = [{ address: device, tlsKey: "0x04" }, { address: other }];
      assert.equal(await enrolment.enrol(store, again), 1);
      const [found] = await enrolment.enrolmentsMatching(store, "0x", "Cork 5%");
      assert.deepEqual([found?.address, found?.tlsKey, found?.queued], [device, "0x04", 0]);
      assert.equal(await enrolment.revoke(store, "0x03"), false);
      assert.equal(await enrolment.revoke(store, other), true);
      assert.deepEqual(await enrolment.revokedDevices(store), [other]);
      assert.deepEqual(
        (await policyStates(store)).map(({ address }) => address),
        [device],
      );
      await enrolment.markRetiring(store, device);
      assert.ok((await enrolment.findEnrolment(store, device))?.retiredAt);
      assert.deepEqual(await enrolment.policiesAfter(store, device, 0, 4), []);
    });

    await t.test("history", async () => {
      for (const end of [7, 9, 8]) await saveFormerStream(store, device, { stream, first: 2, end });
      const place = { stream, firstIndex: 0, leafCount: 3, storedAt: 1, blockNumber: 0 };
      const rest = { variant: 0, hashId: 1, root: "0x", readings: 3, size: 0, archived: 1 };
      await insert(store, "batches", [{ device, ...place, ...rest }]);
      assert.deepEqual(await readHistory(store, device), {
        batches: [{ ...place, queued: 0 }],
        formerStreams: [{ stream, first: 2, end: 9 }],
      });
      assert.equal(await final.finalEnd(store, device, stream), 3);
      assert.deepEqual(await final.lostRanges(store, device), []);
      await assert.rejects(
        final.proofFromStore(store, device, 2),
        /were pruned from the database, and no archive is set/,
      );
      await assert.rejects(final.proofFromStore(store, device, 3), /has not reached the relay/);
    });

    await t.test("the fleet", async () => {
      await query(store, "update accounts set refused_at = 5, journal_end = 4");
      await replaceHoles(store, device, [{ stream, first: 3, end: 9, kind: "erased" }]);
      const { status, refusal, holes, queuedPolicyVersion } = await showDevice(store, device);
      assert.deepEqual(
        [status, refusal, queuedPolicyVersion],
        ["refused", { at: 5, text: "" }, null],
      );
      assert.deepEqual(holes, [{ stream, first: 3, last: 8, kind: "erased" }]);
      assert.equal(await fleetTotal(store, "holes"), 1);
      const listed = async (wanted = {}) =>
        (await listDevices(store, wanted)).devices.map(({ address }) => address);
      assert.deepEqual(await listed(), [device, other]);
      assert.deepEqual(await listed({ search: "%", status: "stuck" }), [device]);
      assert.deepEqual(await listed({ status: "revoked" }), [other]);

      const now = Date.now();
      for (const storedMs of [2, 3]) await writeSample(store, { ...new Counters(), storedMs }, now);
      const { backlog, chain, samples } = await showFleet(store, 60);
      assert.deepEqual([backlog, chain?.id, samples[0]?.stored_ms], [8, "1", 5]);
    });
  });
}
