import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { connect } from "../../../relay/src/eth/node.js";
import { gatherOffline } from "../../../relay/src/evidence/proof/offline.js";
import { formatProof, ProofError, parseProof } from "../../../relay/src/evidence/proof/proof.js";
import { type ChainSource, verifyProof } from "../../../relay/src/evidence/proof/verify.js";
import { CannotCheckError } from "../../../relay/src/evidence/verdict.js";
import { proofFromStore } from "../../../relay/src/store/final-batches.js";
import { attempt, cannotCheck, etch, fails, saved } from "../cli/cli.js";
import { attest, nodeOver } from "../support/stack.js";
import { until } from "../support/waiting.js";
import { EPOCH, History, reading, startWorld, type World } from "./history.js";

const world = await startWorld("--order", "fifo");
after(() => world.stop());
const { anvil, chainId, contract, config, trust } = world;
const node = connect(anvil.url, chainId);
const leaves = Array.from({ length: 21 }, (_, i) => reading(EPOCH + i, `${i} °C`));

const history = new History(world);
const device = history.address;
await history.commit(leaves);
const expected = { chainId, contracts: [contract], device };

/** Commits in a block that holds 140 other receipts of each type, so that its trie has some depth. */
async function commitInCrowd(where: World, crowded: History): Promise<void> {
  const { provider } = where.anvil;
  await provider.send("evm_setAutomine", [false]);
  const from = where.owner.address;
  for (let i = 0; i < 140; i++) {
    const fees = [{ gasPrice: "0x174876e800" }, { gasPrice: "0x174876e800", accessList: [] }, {}][
      i % 3
    ];
    await provider.send("eth_sendTransaction", [{ from, to: from, gas: "0x5208", ...fees }]);
  }
  const committing = crowded.commit(leaves);
  await until(async () => Number((await provider.send("txpool_status", [])).pending) === 141);
  await provider.send("evm_mine", []);
  await provider.send("evm_setAutomine", [true]);
  await committing;
}

async function assertEachByteMatters(
  text: string,
  source: ChainSource,
  names = expected,
): Promise<void> {
  const original = Buffer.from(text);
  await verifyProof(parseProof(original), names, source);
  for (let at = 0; at < original.length; at++) {
    const changed = Buffer.from(original);
    changed[at]! ^= 1;
    const verifying = async () => verifyProof(parseProof(changed), names, source);
    await assert.rejects(
      verifying,
      (error) => error instanceof ProofError || error instanceof CannotCheckError,
      `${changed.subarray(Math.max(0, at - 60), at + 1)}`,
    );
  }
}

test("a proof that hides a value behind a repeated key is invalid", async () => {
  const text = await etch("proof", device, 13, "-c", config);
  const forged = saved(text.replace('"text":', '"text": "2 °C", "text":'));
  await fails(/INVALID: it gives one field twice/, "verify", forged, ...trust, "--device", device);
});

test("an offline proof is replaced only by one of the same reading", async () => {
  const [file, offline] = [saved(""), ["--offline", "--rpc", anvil.url]];
  const proof = (index: number) => ["proof", device, index, "-c", config, "-o", file];
  await etch(...proof(12));
  for (const _ of [1, 2]) await etch(...proof(13), ...offline);
  await fails(/left as it is: it is an offline proof of index 13/, ...proof(13));
  await fails(/left as it is/, ...proof(14), ...offline);
  assert.equal(parseProof(readFileSync(file)).index, 13);
});

test("a verdict with an owner says how recent the node's last final block is", async () => {
  const owned = new History(world);
  await owned.commit(leaves);
  const record = { version: 1, type: "instrument", serial: "A" } as const;
  await attest(world.owner, contract, [{ device: owned.address, record }]);
  const file = saved(await etch("proof", owned.address, 13, "-c", config));
  const names = ["--device", owned.address, "--owner", world.owner.address];
  const { number, timestamp } = (await anvil.provider.send("eth_getBlockByNumber", [
    "finalized",
    false,
  ]))!;
  const time = new Date(timestamp * 1000).toISOString().replace(".000", "");
  const out = await etch("verify", file, ...trust, ...names);
  assert.ok(out.includes(`as of block ${Number(number)} (${time})`), out);
});

test("a proof verifies with a node alone, for the chain, contract and device that its user names", async () => {
  const file = saved("");
  await etch("proof", device, 13, "-c", config, "-o", file);
  const verify = ["verify", file, ...trust, "--device", device];
  assert.match(await etch(...verify), /^Valid: .* index 13 .*\n {2}reading: 13 °C\n/);
  await fails(/INVALID: it is for device/, ...verify, "--device", contract);
  await fails(/INVALID: it is for contract/, ...verify.with(7, device));
  await fails(/INVALID: it is for chain/, ...verify, "--chain", 1);
  await cannotCheck(/required option '--device/, ...verify.slice(0, -2));
  await cannotCheck(/CANNOT CHECK: block \d+ is not final/, ...verify, "--finality", 1000);
  await fails(/INVALID: this owner has no final record/, ...verify, "--owner", contract);

  const text = readFileSync(file, "utf8");
  const changed = (from: string, to: string) => verify.with(1, saved(text.replace(from, to)));
  await fails(
    /INVALID: the leaf and its path do not lead to the root/,
    ...changed("313320c2", "313420c2"),
  );
  await fails(/INVALID: the readable entry is not/, ...changed("13 °C", "14 °C"));
  assert.match(
    await etch(...verify.with(1, saved(`\ufeff${text.replaceAll("\n", "\r\n")}`))),
    /^Valid/,
  );
});

test("a proof with any one byte changed fails", async () => {
  const text = formatProof(await proofFromStore(world.store, device, 20));
  await assertEachByteMatters(text, { node, finality: "finalized" });
});

test("a sound tree that the device never committed fails, as does one from a replaced block", async () => {
  const [forger, source] = [new History(world), { node, finality: 0 }];
  await forger.commit(leaves);
  const proof = await proofFromStore(world.store, forger.address, 3);
  const forged = { ...proof, device, entry: { ...proof.entry, device } };
  await assert.rejects(
    verifyProof(forged, expected, source),
    /did not commit this header and root/,
  );
  const names = { ...expected, device: forger.address };
  await verifyProof(proof, names, source);
  await anvil.provider.send("anvil_reorg", [1, []]);
  await assert.rejects(verifyProof(proof, names, source), /has no commitment by transaction/);
});

test("an offline proof, made from an export, needs only a block hash; and each byte matters", async () => {
  const crowded = new History(world, 3);
  await commitInCrowd(world, crowded);
  const file = saved(await etch("export", crowded.address, "-c", config));
  const text = await etch(
    "proof",
    crowded.address,
    7,
    "--export",
    file,
    "--offline",
    "--rpc",
    anvil.url,
  );
  const { block, offline } = JSON.parse(text);
  assert.ok(offline.receiptIndex > 127 && offline.receiptPath.length > 2);

  const { hash: blockHash, parentHash } = (await anvil.provider.getBlock(block))!;
  const verify = [
    "verify",
    saved(text),
    "--chain",
    chainId,
    "--contract",
    contract,
    "--device",
    crowded.address,
  ];
  assert.match(await etch(...verify, "--block-hash", blockHash!), /^Valid/);
  await fails(/INVALID: its block header has hash/, ...verify, "--block-hash", parentHash);
  await assertEachByteMatters(
    text,
    { blockHash: blockHash! },
    { ...expected, device: crowded.address },
  );

  const plain = await proofFromStore(world.store, device, 0);
  await assert.rejects(verifyProof(plain, expected, { blockHash: blockHash! }), /needs a node/);
});

test("offline proofs are made without debug methods on each fork", async () => {
  for (const fork of ["london", "shanghai", "cancun", "prague"]) {
    const other = await startWorld("--hardfork", fork);
    try {
      const past = new History(other, 2);
      await past.commit(leaves);
      const proof = await proofFromStore(other.store, past.address, 1);
      const send = (method: string, params: unknown[]) => {
        assert.match(method, /^eth_/);
        return other.anvil.provider.send(method, params);
      };
      proof.offline = await gatherOffline(nodeOver({ send }), proof);
      const blockHash = (await other.anvil.provider.getBlock(proof.block))!.hash!;
      await verifyProof(proof, { ...expected, device: past.address }, { blockHash });
    } finally {
      await other.stop();
    }
  }
});

test("no offline proof is made from answers that would not verify", async () => {
  const proof = await proofFromStore(world.store, device, 1);
  const answering = (pattern: RegExp, change: (result) => unknown) =>
    nodeOver({
      async send(method: string, params: unknown[]) {
        const result = await anvil.provider.send(method, params);
        return pattern.test(method) ? change(result) : result;
      },
    });
  const forgetful = answering(/RawTransactionByHash/, () => "0x");
  proof.offline = await gatherOffline(forgetful, proof);
  await verifyProof(proof, expected, { node: answering(/Logs|Receipts/, () => []), finality: 0 });
  await assert.rejects(
    gatherOffline(
      answering(/RawTransaction/, () => "0x"),
      proof,
    ),
    /does not give the signed/,
  );
  const forked = answering(/BlockByNumber/, (block) => ({ ...block, extraData: "0x01" }));
  const raw = forked.ask.bind(forked);
  forked.ask = (read, method, ...params) =>
    method === "debug_getRawHeader" ? "0xc0" : raw(read, method, ...params);
  await assert.rejects(gatherOffline(forked, proof), /make no sound proof/);
});

test("a proof or a partial export of an unsalted batch warns of what it gives away", async () => {
  assert.match((await attempt("proof", device, 3, "-c", config)).all, /Warning: .* no salts/);
  const { all } = await attempt("export", device, "--from", 3, "--to", 8, "-c", config);
  assert.match(all, /Warning: the file has unsalted hashes of 15 leaves/);
  assert.doesNotMatch((await attempt("export", device, "-c", config)).all, /Warning/);
});

test("a reading that has no proof yet says why", async () => {
  await fails(
    /index 21 of stream 0x\w+ has not reached the relay/,
    "proof",
    device,
    21,
    "-c",
    config,
  );
  await world.store.db.updateTable("chain").set({ final_block: 0 }).execute();
  await fails(/is not final yet/, "proof", device, 2, "-c", config);
});
