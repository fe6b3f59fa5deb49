// The logger as it is built by default, against a real relay and chain.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { decodeSenml } from "../../relay/src/evidence/senml.js";
import { drain, record } from "../../relay/src/tools/runners/runners.js";
import { startStack } from "../relay/support/stack.js";
import { scratchFolder, until } from "../relay/support/waiting.js";
import { boot, firmware, notarised, untilState } from "./support.js";

const stack = await startStack(scratchFolder());
after(stack.stop);
const stateDir = scratchFolder();
const brokerPort = Number(new URL(stack.relay.brokerUrl).port);
let device = await boot({ stateDir, brokerPort });
const address = await stack.admit(device.shell);
const run = (command: string) => device.shell.run(command);

test("readings of every size reach the chain unchanged", async () => {
  const readings = [1, 55, 56, 255, 256, 512, 512, 512].map((size, i) => Buffer.alloc(size, i));
  for (const reading of readings) await record(device.shell, reading);
  await drain(device.shell);
  assert.deepEqual(await notarised(stack, address), readings);
});

test("the sensor's samples are SenML", async () => {
  const before = Number((await run("status")).recorded);
  await run("period 1");
  await until(async () => Number((await run("status")).recorded) >= before + 2);
  await run("period 0");
  await drain(device.shell);
  // [{0: "simulated", 1: "Cel", 2: 4([-3, 22900])}]
  const first = "81a3006973696d756c61746564016343656c02c48222195974";
  const samples = (await notarised(stack, address)).slice(before);
  assert.equal(samples[0]?.toString("hex"), first);
  assert.equal(decodeSenml(samples[1]!)?.[0]?.value, 22.8);
});

test("a reading that leaves the range becomes final with no flush, and only once", async () => {
  const status = async (field: string) => Number((await run("status"))[field]);
  const before = await status("recorded");
  await run("range -8 2");
  await run("period 1");
  await until(async () => (await status("final")) > before);
  await until(async () => (await status("recorded")) >= (await status("final")) + 3);
  await run("period 0");
  await run("range -1000 1000");
  await drain(device.shell);
});

test("an upload brings the link up, hands everything over, and takes it down", async () => {
  await run("link down");
  await untilState(device.shell, "offline");
  await run("record asleep");
  await run("upload 100");
  assert.equal((await run("status")).state, "offline");
  await until(
    async () => `${(await notarised(stack, address).catch(() => [])).at(-1)}` === "asleep",
  );
  await run("link up");
});

test("bad commands get one line that names the cause", async () => {
  for (const [command, code] of [
    ["broker host 0", "EINVAL"],
    ["broker host 65536", "EINVAL"],
    [`broker ${"h".repeat(128)} 1`, "EINVAL"],
    ["period -1", "EINVAL"],
    ["period 1x", "EINVAL"],
    ["range 8 2", "EINVAL"],
    ["link", "EINVAL"],
    [`record -x ${"00".repeat(513)}`, "EMSGSIZE"],
    [`send - 0 ${"00".repeat(660)}`, "EMSGSIZE"],
    ["nonsense", "ENOTSUP"],
  ] as const) {
    await assert.rejects(run(command), { code }, command);
  }
  assert.equal((await run("broker")).port, `${brokerPort}`);
});

const skip = firmware().board !== "native_sim" && "QEMU keeps no flash when it is killed";
test("being killed loses no reading, key or setting", { skip }, async () => {
  await drain(device.shell);
  const expected = await notarised(stack, address);
  for (let round = 0; round < 6; round++) {
    for (let i = 0; i < 5; i++) {
      expected.push(Buffer.from(`round ${round}, reading ${i}`));
      await record(device.shell, expected.at(-1)!);
      if (i === round) await run("flush");
    }
    await device.kill();
    device = await boot({ stateDir });
  }
  await drain(device.shell);
  assert.deepEqual(await notarised(stack, address), expected);
});

test("a locked shell only tells", async () => {
  await run("lock");
  for (const command of ["record x", "broker host 1", "period 1", "link down", "provision c0"]) {
    await assert.rejects(run(command), { code: "EACCES" }, command);
  }
  assert.equal((await run("info")).locked, "1");
});
