import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { toUtf8String } from "ethers";
import { HashId } from "../../../relay/src/protocol/hashes.js";
import { proofFromStore } from "../../../relay/src/store/final-batches.js";
import { checkDevice } from "../../../relay/src/tools/demo/check.js";
import { drain, record, startLinuxDevice } from "../../../relay/src/tools/runners/runners.js";
import { deployed } from "../contracts/probes.js";
import { startStack } from "../support/stack.js";
import { scratchFolder } from "../support/waiting.js";
import { built } from "./cli.js";

const folder = scratchFolder();
const stack = await startStack(folder, {}, "StoringNotary");
after(() => stack.stop());
const probe = await deployed(stack.owner, "LibraryProbe");

for (const [name, id] of Object.entries(HashId)) {
  test(`a device's batch under ${name} passes an audit, and a contract reads from it`, async (t) => {
    const where = { stateDir: join(folder, name), bridgePort: stack.bridgePort };
    const { shell, kill } = await startLinuxDevice(built("etch-device"), {
      ...where,
      args: ["--hash", name],
    });
    t.after(kill);
    const device = await stack.admit(shell);
    const indices: number[] = [];
    for (let i = 0; i < 11; i++) indices.push(await record(shell, Buffer.from(`${i} Cel`)));
    await drain(shell);
    assert.equal((await checkDevice(stack, stack.relay.store, device, folder)).readings.size, 11);

    const proof = await proofFromStore(stack.relay.store, device, indices[6]!);
    assert.equal(proof.header.slice(0, 6), `0x020${id}`);
    assert.equal(toUtf8String((await probe.read!(proof, stack.contract, device)).payload), "6 Cel");
    t.diagnostic(
      `the commit took ${(await stack.anvil.provider.getTransactionReceipt(proof.transaction))!.gasUsed} gas`,
    );
  });
}
