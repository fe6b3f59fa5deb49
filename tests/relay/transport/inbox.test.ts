import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Inbox } from "../../../relay/src/transport/mqtt/inbox.js";

test("a device with a long queue does not keep another out of the next group", async () => {
  const groups: string[][] = [];
  const inbox = new Inbox({
    messagesPerSecond: 1000,
    handle: async (group) => void groups.push(group.map(({ device }) => device)),
    onDrop: () => assert.fail("nothing is over its rate"),
  });
  for (let i = 0; i < 3000; i++) inbox.receive("busy", Buffer.of(1));
  inbox.receive("quiet", Buffer.of(1));
  while (inbox.waiting > 0) await sleep(5);
  await inbox.close();
  assert.ok(groups[0]?.includes("quiet"));
  assert.equal(groups.flat().length, 3001);
});
