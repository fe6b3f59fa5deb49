// The transaction decoder, against ethereum/tests and ethers.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { getBytes, Transaction, Wallet } from "ethers";
import { packagePath } from "../../../relay/src/common/paths.js";
import { fromHex, MalformedError } from "../../../relay/src/protocol/bytes.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { decodeRlp, encodeRlp } from "../../../relay/src/protocol/rlp.js";
import {
  decodeTransaction,
  intrinsicGas,
  signTransaction,
} from "../../../relay/src/protocol/transaction.js";
import { needsVectors } from "../../eth/differential/vectors.js";

const VECTORS = packagePath("../shared/vectors/ethereum-tests");
const FORKS = ["Cancun", "Shanghai", "Paris", "London"];

// biome-ignore lint/suspicious/noExplicitAny: the vectors are JSON
const casesIn = (...path: string[]): [string, any][] =>
  Object.entries(JSON.parse(readFileSync(join(VECTORS, ...path), "utf8")));

/** What a node of chain 1 would make of it. */
function judge(raw: Buffer) {
  try {
    const tx = decodeTransaction(raw);
    const gas = intrinsicGas(tx);
    const valid = tx.from && (tx.chainId ?? 1n) === 1n && tx.gas >= gas;
    return valid ? { hash: tx.hash, sender: tx.from, gas } : undefined;
  } catch (error) {
    assert.ok(error instanceof MalformedError);
    return undefined;
  }
}

test(
  "it agrees with ethereum/tests on validity, hash, sender and intrinsic gas",
  needsVectors,
  (t) => {
    const files = readdirSync(join(VECTORS, "TransactionTests"), { recursive: true }) as string[];
    const seen = { valid: 0, invalid: 0 };
    for (const file of files.filter((name) => name.endsWith(".json"))) {
      for (const [name, { txbytes, result }] of casesIn("TransactionTests", file)) {
        const { exception, hash, sender, intrinsicGas } =
          result[FORKS.find((fork) => result[fork])!];
        const expected = exception ? undefined : { hash, sender, gas: BigInt(intrinsicGas) };
        assert.deepEqual(judge(fromHex(txbytes)), expected, `${name}: ${exception}`);
        seen[exception ? "invalid" : "valid"]++;
      }
    }
    t.diagnostic(JSON.stringify(seen));
    assert.ok(seen.valid > 20 && seen.invalid > 20);
  },
);

test("RLP agrees with ethereum/tests", needsVectors, () => {
  for (const [name, { out }] of casesIn("RLPTests", "rlptest.json")) {
    assert.deepEqual(encodeRlp(decodeRlp(fromHex(out))), fromHex(out), name);
  }
  for (const [name, { out }] of casesIn("RLPTests", "invalidRLPTest.json")) {
    assert.throws(
      () => decodeRlp(Buffer.from(out.replace(/^0x/, ""), "hex")),
      MalformedError,
      name,
    );
  }
});

const wallet = new Wallet(`0x${"42".repeat(32)}`);
const to = `0x${"ab".repeat(20)}`;
const chainId = 2n ** 64n - 1n;

test("it reads each type that ethers writes", async () => {
  const accessList = [{ address: to, storageKeys: [`0x${"01".repeat(32)}`] }];
  const authorizationList = [await wallet.authorize({ address: to, nonce: 1, chainId: 1 })];
  const fees = { maxFeePerGas: 9n, maxPriorityFeePerGas: 9n, accessList };
  const kinds = [
    { type: 0, gasPrice: 9n },
    { type: 1, gasPrice: 9n, accessList },
    { type: 2, ...fees },
    { type: 4, ...fees, authorizationList },
  ];
  for (const kind of kinds) {
    const raw = await wallet.signTransaction({
      ...kind,
      chainId,
      to,
      nonce: 7,
      gasLimit: 5,
      value: 2n ** 200n,
    });
    const tx = decodeTransaction(getBytes(raw));
    assert.deepEqual(
      [tx.type, tx.hash, tx.from, tx.chainId, tx.fee, tx.value],
      [
        kind.type,
        Transaction.from(raw).hash,
        wallet.address.toLowerCase(),
        chainId,
        9n,
        2n ** 200n,
      ],
    );
  }
});

test("the treasury's signatures equal ethers', short r and s included", async () => {
  const key = signingKey(wallet.privateKey);
  let short = 0;
  for (let nonce = 0; nonce < 200; nonce++) {
    const type = nonce % 2 ? 2 : 0;
    const fees = type ? { maxFeePerGas: 9n, maxPriorityFeePerGas: 9n } : { gasPrice: 9n };
    const expected = await wallet.signTransaction({
      type,
      chainId,
      nonce,
      to,
      gasLimit: 5,
      ...fees,
    });
    const fields = {
      type,
      chainId,
      to,
      tip: 9n,
      fee: 9n,
      gas: 5n,
      value: 0n,
      data: Buffer.alloc(0),
    };
    assert.deepEqual(signTransaction(key, { ...fields, nonce: BigInt(nonce) }), fromHex(expected));
    const { r, s } = Transaction.from(expected).signature!;
    if (r.startsWith("0x00") || s.startsWith("0x00")) short++;
  }
  assert.ok(short > 0);
});
