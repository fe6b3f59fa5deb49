/** Holds the conformance suite's expected values to ethers. Each mirrors a test in conformance.c. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import {
  concat,
  hashAuthorization,
  hashMessage,
  id,
  keccak256,
  type TransactionLike,
  TypedDataEncoder,
  toBeHex,
  toUtf8Bytes,
  Wallet,
  ZeroAddress,
  zeroPadBytes,
} from "ethers";
import { signedByEthers } from "./cases.js";

const repeated = (byte: string, size: number) => `0x${byte.repeat(size)}`;
const counting = (size: number) => Uint8Array.from({ length: size }, (_, index) => index + 1);
const wallet = new Wallet(repeated("46", 32));

function transactionHash(fields: TransactionLike): string {
  const fees =
    fields.type === 2 ? { maxPriorityFeePerGas: 1e9, maxFeePerGas: 2e9 } : { gasPrice: 2e9 };
  const transaction = { chainId: 31337, gasLimit: 30000, ...fees, ...fields };
  return keccak256(signedByEthers(wallet.signingKey, transaction));
}

function commits(): string[] {
  const data = zeroPadBytes(id("commit(bytes32,bytes32)").slice(0, 10), 68);
  return Array.from({ length: 200 }, (_, nonce) =>
    transactionHash({ type: nonce % 3, nonce, to: repeated("11", 20), data }),
  );
}

function calls(): string[] {
  const accessList = [{ address: ZeroAddress, storageKeys: [] }];
  const to = repeated("22", 20);
  return [0, 4, 131, 132, 133, 1668, 1669, 5000].map((size) =>
    transactionHash({ type: 2, nonce: size, to, data: concat([counting(size)]), accessList }),
  );
}

function messages(): string[] {
  const notice = [toUtf8Bytes("\x19Etch TLS key v1\n"), wallet.address, zeroPadBytes("0x04", 65)];
  return [
    hashMessage(counting(0)),
    hashMessage(counting(5000)),
    keccak256(concat(["0x1901", repeated("33", 32), repeated("07", 32)])),
    hashAuthorization({ chainId: 31337, address: repeated("44", 20), nonce: 8 }),
    keccak256(concat(notice)),
  ].map((digest) => {
    const { r, s, yParity } = wallet.signingKey.sign(digest);
    return concat([r, s, toBeHex(yParity, 1)]);
  });
}

const domain = {
  name: "Etch Notary",
  version: "1",
  chainId: 31337,
  verifyingContract: repeated("11", 20),
};

const struct = (members: string) =>
  members.split(",").map((member) => ({ type: member.split(" ")[0], name: member.split(" ")[1] }));

function update(): string {
  const types = {
    PolicyUpdate: struct(
      "address device,uint32 version,address owner,address relay,address aggregator," +
        "uint256 maxValue,uint256 maxFee,uint256 budget,uint256 refill," +
        "Call[] calls,bytes32[] domains,address[] delegates,uint32 flags",
    ),
    Call: struct("bytes destination,bytes selector"),
  };
  return TypedDataEncoder.hash(domain, types, {
    ...{ device: repeated("55", 20), version: 1, owner: new Wallet(repeated("07", 32)).address },
    ...{ relay: ZeroAddress, aggregator: repeated("66", 20), maxValue: 1e6, maxFee: 10n ** 18n },
    ...{ budget: 10n ** 24n, refill: 10n ** 24n, flags: 1 },
    ...{ domains: [repeated("33", 32)], delegates: [repeated("44", 20)] },
    calls: [
      { destination: repeated("22", 20), selector: "0x01020304" },
      { destination: repeated("22", 20), selector: "0x" },
      { destination: "0x", selector: "0x" },
    ],
  });
}

test("the conformance suite expects what ethers signs", () => {
  const header = new URL("../../signer/conformance/src/expected.h", import.meta.url);
  const found = readFileSync(header, "utf8").matchAll(/#define EXPECTED_(\w+)[\s\\]+"(\w+)"/g);
  assert.deepEqual(Object.fromEntries([...found].map(([, name, hex]) => [name, `0x${hex}`])), {
    ADDRESS: wallet.address.toLowerCase(),
    COMMITS: keccak256(concat(commits())),
    CALLS: keccak256(concat(calls())),
    MESSAGES: keccak256(concat(messages())),
    UPDATE: update(),
    COMMITMENT: TypedDataEncoder.hash(
      domain,
      { Commitment: struct("bytes32 header,bytes32 root,address aggregator") },
      { header: counting(32), root: counting(64).slice(32), aggregator: repeated("66", 20) },
    ),
  });
});
