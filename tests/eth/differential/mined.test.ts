/** Each type of transaction goes from a device's journal, through the relay, into a block. */
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { encodeRlp, getCreateAddress, ZeroHash } from "ethers";
import { drain, record, startLinuxDevice } from "../../../relay/src/tools/runners/runners.js";
import { startStack } from "../../relay/support/stack.js";
import { scratchFolder, until } from "../../relay/support/waiting.js";

const RECIPIENT = `0x${"22".repeat(20)}`;
/** Above 2^64 wei. */
const VALUE = 20n * 10n ** 18n;
/** Returns its last six bytes, which store 42 in slot 0. */
const CREATION_CODE = "0x6006600c60003960066000f3602a60005500";

const stack = await startStack(scratchFolder());
const { provider } = stack.anvil;
const { shell, kill } = await startLinuxDevice(process.env.ETCH_SENDER!, {
  stateDir: scratchFolder(),
  bridgePort: stack.bridgePort,
});
after(async () => {
  await kill();
  await stack.stop();
});

const outcomes: string[] = [];
shell.onLog = (line) =>
  outcomes.push(...(/^outcome id=\d+ outcome=(\d)/.exec(line)?.slice(1) ?? []));

const deployment = await stack.owner.sendTransaction({ data: CREATION_CODE });
const delegate = (await deployment.wait())!.contractAddress!.toLowerCase();
const device = await stack.admit(shell, undefined, {
  maxValue: VALUE,
  calls: [RECIPIENT, "0x"].map((destination) => ({ destination, selector: "0x" })),
  delegates: [delegate],
});

/** Runs a command that sends one call, and returns that as it was mined. */
async function mined(command: string) {
  const before = outcomes.length;
  await shell.run(command);
  await until(() => outcomes.length > before);
  assert.equal(outcomes.at(-1), "1");
  for (let number = await provider.getBlockNumber(); ; number--) {
    const [transaction] = (await provider.getBlock(number, true))!.prefetchedTransactions;
    if (transaction?.from.toLowerCase() === device) return transaction;
  }
}

for (const type of [0, 1, 2]) {
  test(`a call of type ${type}`, async () => {
    const list = type === 0 ? "0x" : encodeRlp([RECIPIENT, [ZeroHash]]);
    const { type: minedType, accessList } = await mined(`typed ${type} ${RECIPIENT} ${list}`);
    assert.equal(minedType, type);
    assert.deepEqual(accessList?.[0]?.storageKeys, type === 0 ? undefined : [ZeroHash]);
  });
}

test("a transfer of over 2^64 wei", async () => {
  await mined(`send ${RECIPIENT} ${VALUE} -`);
  assert.equal(await provider.getBalance(RECIPIENT), VALUE);
});

test("a deployment", async () => {
  const { nonce } = await mined(`send - 0 ${CREATION_CODE}`);
  const code = await provider.getCode(getCreateAddress({ from: device, nonce }));
  assert.equal(code, `0x${CREATION_CODE.slice(-12)}`);
});

test("a delegation of type 4, which takes two nonces, and a reading after it", async () => {
  await assert.rejects(shell.run(`delegate ${RECIPIENT} ${RECIPIENT}`), { code: "EPERM" });
  assert.equal((await mined(`delegate ${delegate} ${RECIPIENT}`)).type, 4);
  assert.equal(await provider.getCode(device), `0xef0100${delegate.slice(2)}`);
  await record(shell, Buffer.from("21.5"));
  await drain(shell);
  assert.equal((await shell.run("status")).final, "1");
});
