// `make hashes`: the gas and CPU cost of each hash, from 32 to 4,096 bytes.
import assert from "node:assert/strict";
import { hexlify } from "ethers";
import * as wasm from "hash-wasm";
import { startAnvil } from "../support/stack.js";
import { deployed, hashOnChain } from "./probes.js";

const SIZES = [32, 64, 128, 256, 512, 1024, 2048, 4096];
const HASHES = [
  { name: "Keccak-256", method: "keccak", hasher: await wasm.createKeccak(256) },
  { name: "SHA-256", method: "sha", hasher: await wasm.createSHA256() },
  { name: "RIPEMD-160", method: "ripemd", hasher: await wasm.createRIPEMD160() },
  { name: "BLAKE2b-256", method: "blake", hasher: await wasm.createBLAKE2b(256) },
  { name: "BLAKE3", hasher: await wasm.createBLAKE3() },
];

const input = (size: number) => Uint8Array.from({ length: size }, (_, i) => (i % 251) + 1);

function print(title: string, cells: Record<string, number[]>): void {
  const names = Object.keys(cells);
  console.log(
    `\n${title}\n\n| Bytes | ${names.join(" | ")} |\n|${"--:|".repeat(names.length + 1)}`,
  );
  SIZES.forEach((size, row) => {
    const values = [size, ...names.map((name) => cells[name]![row]!)];
    console.log(`| ${values.map((value) => value.toLocaleString("en")).join(" | ")} |`);
  });
}

/** The best of several runs, since other work on the machine only ever adds time. */
function nanoseconds(hasher: wasm.IHasher, data: Uint8Array): number {
  const runs = Array.from({ length: 25 }, () => {
    const start = performance.now();
    for (let i = 0; i < 500; i++) hasher.init().update(data).digest("binary");
    return ((performance.now() - start) * 1e6) / 500;
  });
  return Math.round(Math.min(...runs));
}

// Cancun, since Prague's floor on the price of calldata makes all four transactions cost the same.
const anvil = await startAnvil({ args: ["--hardfork", "cancun"] });
const probe = await deployed(anvil.wallet(), "HashProbe");
const transaction: Record<string, number[]> = {};
const execution: Record<string, number[]> = {};
const cpu: Record<string, number[]> = {};
for (const { name, method, hasher } of HASHES) {
  nanoseconds(hasher, input(4096)); // Lets V8 finish optimising.
  cpu[name] = SIZES.map((size) => nanoseconds(hasher, input(size)));
  if (!method) continue;
  for (const size of SIZES) {
    const cost = await hashOnChain(probe, method, input(size));
    const digest = hexlify(hasher.init().update(input(size)).digest("binary"));
    assert.equal(cost.digest, digest.padEnd(66, "0"));
    transaction[name] = [...(transaction[name] ?? []), cost.transaction];
    execution[name] = [...(execution[name] ?? []), cost.execution];
  }
}
await anvil.stop();

print("Gas for a transaction that carries the bytes and hashes them", transaction);
print("Gas for the hash alone", execution);
print("Nanoseconds of CPU", cpu);
