// How a command's transactions are signed elsewhere, and followed to their end.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { attest } from "../../../relay/src/admin/owner/attest.js";
import { POLICY_DEFAULTS } from "../../../relay/src/admin/owner/policy.js";
import { signUpdate } from "../../../relay/src/admin/owner/updates.js";
import { ExternalSigner } from "../../../relay/src/eth/external-signer.js";
import { ChainNode, connect } from "../../../relay/src/eth/node.js";
import { localSigner, transact } from "../../../relay/src/eth/transact.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { startSigner } from "../support/signer.js";
import { startChain } from "../support/stack.js";
import { until } from "../support/waiting.js";

const { anvil, contract } = await startChain();
after(() => anvil.stop());
const [provider, chainId] = [anvil.provider, BigInt(anvil.chainId)];
const node = connect(anvil.url, chainId);
const wallet = anvil.wallet(1);
const key = signingKey(wallet.privateKey);
const to = `0x${"ab".repeat(20)}`;
const through = (url: string) => ({
  node,
  chainId,
  signer: new ExternalSigner(url, key.address, 30_000),
});

for (const kind of ["clef", "web3signer"] as const) {
  test(`${kind} signs, and is held to what was asked`, async () => {
    const signer = await startSigner(kind, wallet);
    const payer = through(signer.url);
    const record = { version: 1, type: "retired" } as const;
    assert.equal((await attest(payer, contract, [{ device: to, record }])).length, 1);
    const calls = [{ destination: to, selector: "0x" }];
    const policy = { ...POLICY_DEFAULTS, chainId, contract, owner: key.address, relay: to, calls };
    const update = { policy, devices: [{ address: to, format: 2 as const }] };
    assert.deepEqual(await signUpdate(update, payer.signer), await signUpdate(update, key));

    const sent = await wallet.getNonce();
    for (const [edits, field] of [
      [{ to: contract }, "to"],
      [{ value: 2 }, "value"],
      [{ chainId: 1 }, "chainId"],
      [{ maxFeePerGas: 10n ** 15n }, "fee"],
      [{ accessList: [[to, []]] }, "access list"],
    ] as const) {
      signer.edits = edits;
      await assert.rejects(
        transact(payer, { to, value: 1n }),
        new RegExp(`whose ${field} is not as asked`),
      );
    }
    signer.edits = { owner: to };
    await assert.rejects(
      signUpdate(update, payer.signer),
      /not a signature by 0x\w+ of what was asked/,
    );
    const other = through((await startSigner(kind, anvil.wallet(2))).url);
    await assert.rejects(transact(other, { to }), /whose sender is not as asked/);
    signer.isLocked = true;
    await assert.rejects(transact(payer, { to }), /the signer refused: Request denied/);
    assert.equal(await wallet.getNonce(), sent);
  });
}

test("anvil's own eth_signTransaction serves as a signer", async () => {
  const { hash } = await transact(through(anvil.url), { to, value: 7n });
  assert.equal((await provider.getTransaction(hash))?.from, wallet.address);
});

test("a transaction is followed through a lost answer, errors and missing receipts", async () => {
  const faults = [
    { error: { code: -32000, message: "transaction indexing is in progress" } },
    { result: null },
  ];
  const hashes: string[] = [];
  let sends = 0;
  const flaky = new ChainNode({
    async batch(calls) {
      const { method } = calls[0];
      if (method === "eth_getTransactionReceipt" && faults.length > 0) return [faults.shift()!];
      const answers = await node.rpc.batch(calls);
      if (method !== "eth_sendRawTransaction") return answers;
      assert.equal(hashes.length, 1);
      if (sends++ === 0) throw new Error("502");
      return [{ error: { code: -32000, message: "insufficient funds" } }];
    },
  });
  const payer = {
    node: flaky,
    chainId,
    signer: localSigner(key),
    onSend: (hash) => hashes.push(hash),
  };
  const before = await wallet.getNonce();
  assert.deepEqual([(await transact(payer, { to })).hash], hashes);
  assert.equal(await wallet.getNonce(), before + 1);
});

test("a pool's minimum tip is met, and any other refusal is final", async () => {
  const refusing = (...messages: string[]) => {
    const batch = async (calls) =>
      calls[0].method === "eth_sendRawTransaction" && messages.length > 0
        ? [{ error: { code: -32000, message: messages.shift()! } }]
        : node.rpc.batch(calls);
    return transact({ node: new ChainNode({ batch }), chainId, signer: localSigner(key) }, { to });
  };
  const { hash } = await refusing(
    "transaction underpriced: gas tip cap 1, minimum needed 25000000000",
  );
  assert.equal((await provider.getTransaction(hash))?.maxPriorityFeePerGas, 25_000_000_000n);
  await assert.rejects(
    refusing("insufficient funds"),
    /refused transaction 0x\w{64}: insufficient funds\. Send ether to 0x\w{40}$/,
  );
});

test("a replacement is followed if it makes the same call, and named if not", async () => {
  await provider.send("evm_setAutomine", [false]);
  const race = async (value: bigint, fee: bigint) => {
    const nonce = await wallet.getNonce();
    const ours = transact({ node, chainId, signer: localSigner(key) }, { to, value: 1n }).catch(
      (error) => error,
    );
    await until(async () => (await wallet.getNonce("pending")) > nonce);
    const fees = { maxFeePerGas: fee, maxPriorityFeePerGas: fee };
    const { hash } = await wallet.sendTransaction({ to, value, nonce, ...fees });
    await provider.send("evm_mine", []);
    return [await ours, hash];
  };
  const [receipt, faster] = await race(1n, 10n ** 12n);
  assert.equal(receipt.hash, faster);
  const [error, other] = await race(0n, 10n ** 15n);
  assert.match(error.message, new RegExp(`^transaction 0x\\w{64} was replaced by ${other}`));
});
