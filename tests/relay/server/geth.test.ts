// Anvil replaces a transaction for one wei more, so only geth can judge what the relay asks for.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { hexlify, keccak256, toQuantity } from "ethers";
import { classifySubmission } from "../../../relay/src/eth/node-messages.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { startRelay } from "../../../relay/src/server/relay.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { ETHER, GWEI } from "../support/chain.js";
import { ModelDevice } from "../support/device.js";
import { GETH, startGeth } from "../support/servers.js";
import { connect, QUICK } from "../support/site.js";
import { until } from "../support/waiting.js";

const needsGeth = { skip: !GETH && "geth is not built; make test-geth builds it" };

test(
  "geth takes the replacement that the relay asks for, and nothing less",
  needsGeth,
  async (t) => {
    const key = signingKey(randomBytes(32));
    const contract = hexlify(randomBytes(20));
    const device = new ModelDevice({ chainId: 1337n, contract, relay: key.address });
    // A block an hour, so that everything stays in the pool.
    const alloc = {
      [device.address]: { balance: toQuantity(ETHER) },
      [contract]: { balance: "0x0", code: "0x00" },
    };
    const geth = await startGeth(alloc, 3600);
    t.after(geth.stop);
    const offer = (raw: Buffer) =>
      geth.provider.send("eth_sendRawTransaction", [hexlify(raw)]).then(
        () => classifySubmission(undefined),
        (error) => classifySubmission(error.error ?? error.info.error),
      );
    const pooled = async () =>
      (await geth.provider.send("txpool_contentFrom", [device.address])).pending[0]?.hash;

    // Its tip is just under the relay's, and odd, so that rounding the wrong way would show.
    const job = device.record();
    const price = { nonce: 0, tip: GWEI + 7n, fee: 100n * GWEI + 7n, gas: 100_000n };
    const rival = (change: Partial<typeof price>) =>
      device.sign({ ...job }, { ...price, ...change });
    const first = device.sign(job, price);
    assert.deepEqual([await offer(first), await offer(first)], ["accepted", "accepted"]);
    assert.equal(
      await offer(rival({ tip: 2n * price.tip, fee: (price.fee * 109n) / 100n })),
      "outbid",
    );
    assert.equal(
      await offer(rival({ tip: (price.tip * 109n) / 100n, fee: 2n * price.fee })),
      "outbid",
    );
    assert.equal(await offer(rival({ nonce: 1, gas: 100n })), "gasTooLow");
    assert.equal(
      await offer(rival({ nonce: 1, gas: 2_000_000_000n, tip: 1n, fee: 1n })),
      "gasTooHigh",
    );
    assert.equal(await offer(rival({ nonce: 1, fee: ETHER })), "noFunds");

    const chain = {
      id: 1337,
      contract,
      rpc: [geth.url],
      finality: 0,
      pollMs: 50,
      tip: `${price.tip + 1n}wei`,
    };
    const config = { database: ":memory:", chain, broker: { listen: { port: 0 } }, timing: QUICK };
    const relay = await startRelay({ ...config, logLevel: "silent" }, { key });
    t.after(relay.stop);
    await enrol(relay.store, [{ address: device.address }]);
    device.next = 1;
    t.after((await connect(device, relay.brokerUrl)).close);

    await until(
      async () => job.signed!.raw !== first && (await pooled()) === keccak256(job.signed!.raw),
    );
    assert.deepEqual([job.signed!.tip, job.signed!.fee], [1_100_000_008n, 110_000_000_008n]);
  },
);
