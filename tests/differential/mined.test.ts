/** What the C code signs, a chain takes. */
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { encodeRlp, getCreateAddress, Wallet } from "ethers";
import { type Anvil, startAnvil } from "../../relay/src/dev/anvil.js";
import { field } from "./cases.js";
import { ask } from "./driver.js";

const wallet = new Wallet(`0x${"46".repeat(32)}`);
const RECIPIENT = `0x${"22".repeat(20)}`;
/** Above 2^64 wei. */
const VALUE = 20n * 10n ** 18n;

let anvil: Anvil;
let nonce = 0;

before(async () => {
  anvil = await startAnvil();
  await anvil.provider.send("anvil_setBalance", [wallet.address, `0x${field(100n * VALUE)}`]);
});
after(() => anvil.stop());

async function mine(type: number, to: string, value: bigint, data: string, lists: string[] = []) {
  const fields = [type, wallet.privateKey, anvil.chainId, nonce++, 1e9, 5e9, 200_000, to, value];
  const [raw] = ask([["tx", ...[...fields, data].map(field), ...lists].join(" ")]);
  const receipt = await (await anvil.provider.broadcastTransaction(`0x${raw}`)).wait(1, 60_000);
  assert.deepEqual([receipt?.status, receipt?.type, receipt?.from], [1, type, wallet.address]);
}

for (const type of [0, 1, 2]) {
  test(`anvil mines a transfer of type ${type}`, async () => {
    const access = field(encodeRlp([RECIPIENT, [`0x${"00".repeat(32)}`]]));
    await mine(type, RECIPIENT, VALUE, "0x", type === 0 ? [] : [access, "-"]);
    assert.equal(await anvil.provider.getBalance(RECIPIENT), BigInt(type + 1) * VALUE);
  });
}

test("anvil mines a deployment, and a delegation to it of type 4", async () => {
  const delegate = getCreateAddress({ from: wallet.address, nonce });
  // Returns its last six bytes, which store 42 in slot 0.
  await mine(2, "0x", 0n, "0x6006600c60003960066000f3602a60005500");

  const fields = [wallet.privateKey, anvil.chainId, delegate, nonce + 1].map(field);
  await mine(4, wallet.address, 0n, "0x", ["-", ...ask([`authorize ${fields.join(" ")}`])]);
  const code = await anvil.provider.getCode(wallet.address);
  assert.equal(code, `0xef0100${delegate.slice(2).toLowerCase()}`);
  assert.equal(BigInt(await anvil.provider.getStorage(wallet.address, 0)), 42n);
});
