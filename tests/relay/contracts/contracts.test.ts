import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { after, describe, test } from "node:test";
import { blake2b } from "@noble/hashes/blake2.js";
import {
  type CallExceptionError,
  type Contract,
  type ContractTransactionResponse,
  concat,
  hexlify,
  keccak256,
  N,
  Signature,
  TypedDataEncoder,
  toBeHex,
  Wallet,
  ZeroAddress,
} from "ethers";
import { ARTIFACTS_PATH } from "../../../relay/src/admin/contracts/artifacts.js";
import { packagePath } from "../../../relay/src/common/paths.js";
import { connect } from "../../../relay/src/eth/node.js";
import { verify } from "../../../relay/src/evidence/index.js";
import { gatherOffline } from "../../../relay/src/evidence/proof/offline.js";
import { formatProof, makeProof } from "../../../relay/src/evidence/proof/proof.js";
import { fromHex } from "../../../relay/src/protocol/bytes.js";
import { auditPath, leafHash, levelsOf, rootOf } from "../../../relay/src/protocol/merkle.js";
import { encodeRoundHeader, pathIn, roundTree } from "../../../relay/src/protocol/round.js";
import { startAnvil } from "../support/stack.js";
import { compiled, deployed, hashOnChain } from "./probes.js";

// Cancun: Prague's floor on the price of calldata would hide what the code costs.
const anvil = await startAnvil({ args: ["--hardfork", "cancun"] });
after(() => anvil.stop());
const [device, stranger] = [anvil.wallet(0), anvil.wallet(1)];
const probe = await deployed(device, "LibraryProbe");

const mined = async (sent: Promise<ContractTransactionResponse>) => (await (await sent).wait())!;
const reverts = (call: Promise<unknown>, name: string) =>
  assert.rejects(call, (error: CallExceptionError) => {
    assert.equal(error.revert?.name, name);
    return true;
  });

test("artifacts.json is what the sources compile to; `npm run contracts` renews it", () => {
  const { LibraryProbe, HashProbe, ...ours } = compiled;
  assert.deepEqual(JSON.parse(readFileSync(ARTIFACTS_PATH, "utf8")), ours);
});

describe("BLAKE2b", () => {
  test("equals OpenSSL's round each block's edge, and past 64 KiB", async () => {
    for (const size of [0, 1, 31, 32, 33, 127, 128, 129, 255, 256, 257, 4096, 65_535, 65_700]) {
      const data = randomBytes(size);
      const expected = hexlify(createHash("blake2b512").update(data).digest());
      assert.equal(await probe.blake2b!(data, "0x", 64), expected, `${size} bytes`);
    }
  });

  test("equals noble's for each digest size and key size", async () => {
    for (let size = 1; size <= 64; size++) {
      const [data, key] = [randomBytes((size - 1) * 5), randomBytes(65 - size)];
      const expected = hexlify(blake2b(data, { key, dkLen: size }));
      assert.equal(await probe.blake2b!(data, key, size), expected);
    }
    await reverts(probe.blake2b!("0x", "0x", 0), "BadSize");
    await reverts(probe.blake2b!("0x", randomBytes(65), 32), "BadSize");
  });

  const vectors = packagePath("../shared/vectors/blake2/blake2-kat.json");
  test("equals its authors' vectors", { skip: !existsSync(vectors) && "no vectors" }, async () => {
    const all: Record<string, string>[] = JSON.parse(readFileSync(vectors, "utf8"));
    const cases = all.filter(({ hash }) => hash === "blake2b");
    assert.equal(cases.length, 512);
    for (const { in: data, key, out } of cases) {
      assert.equal(await probe.blake2b!(`0x${data}`, `0x${key}`, 64), `0x${out}`);
    }
  });

  test("costs under 1.5 times Keccak at 4,096 bytes, even were calldata free", async () => {
    const hashes = await deployed(device, "HashProbe");
    const data = new Uint8Array(4096).fill(7);
    const keccak = await hashOnChain(hashes, "keccak", data);
    const blake = await hashOnChain(hashes, "blake", data);
    const calldata = 16 * data.length;
    assert.ok(blake.transaction - calldata < 1.5 * (keccak.transaction - calldata));
  });
});

describe("EtchProof", () => {
  const leafOf = (i: number) =>
    Buffer.from(`80000000000100${i.toString(16).padStart(4, "0")}`, "hex");
  function batch(hash: 1 | 2 | 3, count: number) {
    const header = concat([
      "0x01",
      toBeHex(hash),
      randomBytes(8),
      toBeHex(900, 8),
      toBeHex(count, 4),
      new Uint8Array(10),
    ]);
    const leaves = Array.from({ length: count }, (_, i) => leafOf(i));
    const tree = levelsOf(
      hash,
      leaves.map((leaf) => leafHash(hash, leaf)),
    );
    return leaves.map((leaf, i) => {
      const path = auditPath(tree, i);
      return { root: hexlify(rootOf(tree)), proof: { header, index: 900 + i, leaf, path } };
    });
  }

  test("reaches the root from each leaf, with each hash", async () => {
    for (const hash of [1, 2, 3] as const) {
      for (const count of [1, 2, 3, 5, 6, 8, 11, 21]) {
        for (const { root, proof } of batch(hash, count))
          assert.equal(await probe.root!(proof), root);
      }
    }
  });

  test("gives a committed reading, and refuses any other", async () => {
    const notary = await deployed(device, "StoringNotary");
    const { root, proof } = batch(1, 11)[4]!;
    const read = (change = {}, from = device) => probe.read!({ ...proof, ...change }, notary, from);
    await reverts(read(), "NotCommitted");

    const { timestamp } = await (await mined(notary.commit!(proof.header, root))).getBlock();
    await anvil.provider.send("evm_increaseTime", [100]);
    assert.equal((await mined(notary.commit!(proof.header, root))).logs[0].eventName, "Committed");
    assert.deepEqual([...(await read())], [BigInt(timestamp), "0x0004", 256n, true]);

    await reverts(read({}, stranger), "NotCommitted");
    await reverts(read({ leaf: leafOf(5) }), "NotCommitted");
    await reverts(read({ index: 905 }), "NotCommitted");
    await reverts(read({ index: 899 }), "BadPath");
    await reverts(read({ index: 911 }), "BadPath");
    await reverts(read({ path: proof.path.slice(1) }), "BadPath");
    await reverts(read({ path: [...proof.path, root] }), "BadPath");
    await reverts(read({ header: `0x03${proof.header.slice(4)}` }), "BadHeader");
  });

  test("takes the same proof of a reading in a round as the verifier does, offline too", async () => {
    const [aggregator, signer] = [stranger, Wallet.createRandom()];
    const notary = await deployed(aggregator, "StoringNotary");
    const [contract, address, from] = [`${notary.target}`, signer.address, aggregator.address].map(
      (each) => each.toLowerCase(),
    );
    const proofs = batch(1, 5);
    const {
      root,
      proof: { header, leaf },
    } = proofs[2]!;
    const fields = [
      ["header", "bytes32"],
      ["root", "bytes32"],
      ["aggregator", "address"],
    ].map(([name, type]) => ({ name, type }));

    /** The signature is ethers' own. */
    async function inRound(number: number, elsewhere = {}) {
      const domain = {
        name: "Etch Notary",
        version: "1",
        chainId: anvil.chainId,
        verifyingContract: contract,
        ...elsewhere,
      };
      const { r, s, yParity } = Signature.from(
        await signer.signTypedData(
          domain,
          { Commitment: fields },
          { header, root, aggregator: from },
        ),
      );
      const signature = concat([r, s, toBeHex(yParity, 1)]);
      const entries = new Map(
        Array.from({ length: 50 }, () => [hexlify(randomBytes(20)), randomBytes(129)]),
      );
      const tree = roundTree(
        entries.set(address, fromHex(concat([randomBytes(129), header, root, signature]))),
      );
      const { hash: transaction, blockNumber: block } = await mined(
        notary.commit!(encodeRoundHeader(number), tree.hash),
      );
      const anchor = {
        chain: `${anvil.chainId}`,
        contract,
        device: address,
        transaction,
        block,
        header,
        root,
        round: { aggregator: from, number, signature },
      };
      const hashes = proofs.map(({ proof }) => leafHash(1, proof.leaf));
      return makeProof(anchor, hashes, 902, leaf, pathIn(tree, address));
    }
    const check = (proof, change = {}, device = address) =>
      probe.inRound!(
        proof,
        { ...proof.round, entry: proof.roundEntry, path: proof.roundPath, ...change },
        notary,
        device,
      );

    const proof = await inRound(0x0107);
    const { hash: blockHash, timestamp } = (await anvil.provider.getBlock(proof.block))!;
    assert.equal(await check(proof), BigInt(timestamp));
    const expected = { chainId: BigInt(anvil.chainId), contracts: [contract], device: address };
    assert.ok(
      (await verify(formatProof(proof), { ...expected, rpc: anvil.url, finality: 0 })).valid,
    );
    const offline = await gatherOffline(connect(anvil.url, expected.chainId), proof);
    assert.ok((await verify(formatProof({ ...proof, offline }), { ...expected, blockHash })).valid);
    const renumbered = { ...proof, offline, round: { ...proof.round!, number: 8 } };
    assert.ok(!(await verify(formatProof(renumbered), { ...expected, blockHash })).valid);

    await reverts(check(proof, {}, from), "BadSignature");
    await reverts(check({ ...proof, leaf: leafOf(3) }), "BadSignature");
    await reverts(check(proof, { aggregator: address }), "BadSignature");
    await reverts(check(await inRound(9, { chainId: 1 })), "BadSignature");
    await reverts(check(proof, { number: 8 }), "NotCommitted");
    await reverts(check(proof, { path: proof.roundPath!.slice(1) }), "NotCommitted");
    await reverts(check(proof, { entry: proof.roundEntry!.slice(0, 260) }), "NotCommitted");
  });
});

test("a signed payload is taken from anyone, once, and by one contract", async () => {
  const inbox = await deployed(stranger, "SignedPayloads");
  const other = await deployed(stranger, "SignedPayloads");
  const signer = Wallet.createRandom();
  const domain = {
    name: "Etch",
    version: "1",
    chainId: anvil.chainId,
    verifyingContract: inbox.target as string,
  };
  const types = {
    Payload: [
      { name: "nonce", type: "uint256" },
      { name: "data", type: "bytes" },
    ],
  };
  const sign = (nonce: number) => signer.signTypedData(domain, types, { nonce, data: "0x1234" });
  const refuses = (to: Contract, error: string, ...args: unknown[]) =>
    reverts(to.submit!.staticCall(...args), error);
  assert.equal(await inbox.domainSeparator!(), TypedDataEncoder.hashDomain(domain));

  const signature = await sign(300);
  const { r, s, v } = Signature.from(signature);
  const highS = concat([r, toBeHex(N - BigInt(s), 32), toBeHex(55 - v)]);
  await refuses(inbox, "BadSignature", signer, 300, "0x1234", highS);
  await refuses(inbox, "BadSignature", signer, 300, "0x1235", signature);
  await refuses(inbox, "BadSignature", signer, 301, "0x1234", signature);
  await refuses(inbox, "BadSignature", ZeroAddress, 300, "0x1234", new Uint8Array(65));
  await refuses(other, "BadSignature", signer, 300, "0x1234", signature);

  const { logs } = await mined(
    inbox.submit!(signer, 300, "0x1234", concat([r, s, toBeHex(v - 27, 1)])),
  );
  assert.deepEqual([...logs[0].args], [signer.address, 300n, "0x1234"]);
  await refuses(inbox, "AlreadyUsed", signer, 300, "0x1234", signature);
  for (const nonce of [299, 44])
    await mined(inbox.submit!(signer, nonce, "0x1234", await sign(nonce)));
});

test("a sealed reading opens once, with its salt, for its sender alone", async () => {
  const seals = await deployed(device, "CommitReveal");
  const asStranger = seals.connect(stranger) as Contract;
  const salt = randomBytes(32);
  const digest = keccak256(concat([device.address, salt, "0x2a"]));
  await mined(asStranger.seal!(digest));
  await reverts(seals.reveal!.staticCall(device, salt, "0x2a"), "NotSealed");

  const { timestamp } = await (await mined(seals.seal!(digest))).getBlock();
  await reverts(seals.seal!.staticCall(digest), "AlreadySealed");
  await reverts(seals.reveal!.staticCall(device, salt, "0x2a", { blockTag: "latest" }), "TooSoon");
  await anvil.provider.send("evm_mine", []);
  await reverts(seals.reveal!.staticCall(stranger, salt, "0x2a"), "NotSealed");
  await reverts(seals.reveal!.staticCall(device, randomBytes(32), "0x2a"), "NotSealed");
  await reverts(seals.reveal!.staticCall(device, salt, "0x2b"), "NotSealed");

  const { logs } = await mined(asStranger.reveal!(device, salt, "0x2a"));
  assert.deepEqual([...logs[0].args], [device.address, digest, BigInt(timestamp), "0x2a"]);
  await reverts(seals.reveal!.staticCall(device, salt, "0x2a"), "AlreadyRevealed");
});
