// What the release stored opens whole, and the work that it left pending ends exactly once.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { parseEther } from "ethers";
import { attempt, cannotCheck, etch, saved } from "../relay/cli/cli.js";
import { until } from "../relay/support/waiting.js";
import { type Device, openSite, type Reading, type Site } from "./site.js";

interface Entry {
  kind?: string;
  index: number;
  text?: string;
  hex?: string;
}

const KEPT_FIELDS = [
  ...["address", "label", "owner", "enrolledAt", "lastContact", "balance", "backlog", "nonce"],
  ...["waiting", "policyVersion", "queuedPolicyVersion", "streams", "holes"],
];

const readingsIn = (entries: Entry[]): Reading[] =>
  entries
    .filter(({ kind }) => kind === "reading")
    .map(({ index, text, hex }) => ({
      index,
      hex: text === undefined ? hex!.replace(/^0x/, "") : Buffer.from(text).toString("hex"),
    }));

const exported = (text: string) => readingsIn(text.split("\n").map((line) => JSON.parse(line)));

/** Those that were at one of these stages, or all. */
const recorded = ({ readings }: Device, ...stages: string[]): Reading[] =>
  readings
    .filter(({ stage }) => stages.length === 0 || stages.includes(stage))
    .map(({ index, hex }) => ({ index, hex }));

const served = async (site: Site, { address }: Device) =>
  readingsIn((await site.get(`devices/${address}/readings?limit=1000`)).entries);

const audit = (site: Site, { address }: Device, ...rest: string[]) => [
  ...["audit", address, ...site.node, ...site.trust, "--owner", site.owner, ...rest],
];

const mineUntil = (site: Site, check: () => Promise<boolean>) =>
  until(async () => {
    await site.provider.send("evm_mine", []);
    await sleep(100);
    return check();
  });

describe("the release's files", () => {
  let site: Site;
  before(async () => {
    site = await openSite("sqlite");
  });
  after(() => site.stop());

  const verify = (file: string, ...witness: string[]) => [
    ...["verify", file, ...site.trust, "--device", site.devices.logger.address, ...witness],
  ];

  test("a proof verifies, and an offline proof does with no node", async () => {
    const online = verify(site.path("proof.json"), ...site.node);
    await etch(...online);
    // It was taken before the clock was set, so a proof cannot hold it to the owner's dates.
    await cannotCheck(/it has no time.*only an audit/, ...online, "--owner", site.owner);
    await etch(...verify(site.path("offline-proof.json"), "--block-hash", site.proof.blockHash));
  });

  test("each export passes its audit, with the owner's records of each type", async () => {
    for (const name of ["retired", "revoked"] as const)
      await etch(...audit(site, site.devices[name], site.path(`${name}.jsonl`)));
    await etch(...audit(site, site.devices.logger, site.path("logger.jsonl"), ...finalBlock()));
  });

  /** A later block holds a batch that was not yet final, and so is in no file. */
  const finalBlock = () => {
    const blocks = readFileSync(site.path("logger.jsonl"), "utf8").matchAll(/"block":(\d+)/g);
    return ["--to-block", `${[...blocks].at(-1)![1]}`];
  };

  test("the archive passes its audit, and gives a proof", async () => {
    const { logger } = site.devices;
    await etch(...audit(site, logger, site.path("archive"), ...finalBlock()));
    const from = ["--export", site.path("archive")];
    const proof = await etch("proof", logger.address, site.proof.index, ...from);
    await etch(...verify(saved(proof), ...site.node));
  });

  test("an export fails once a decoded value in it is changed", async () => {
    const text = readFileSync(site.path("logger.jsonl"), "utf8");
    const changed = text.replace(`"value":${Math.fround(4.2)}`, '"value":5.2');
    assert.notEqual(changed, text);
    const args = audit(site, site.devices.logger, saved(changed), ...finalBlock());
    const { code, all } = await attempt(...args);
    assert.equal(code, 1, all);
  });

  test("a policy line provisions a new device, and gives a next version", async () => {
    const provision = async (line: string) => {
      const shell = site.startBlankDevice();
      await shell(line.trim().replace(/^etch /, ""));
      const { chain, notary, owner, relay, policy } = await shell("info");
      return [chain, notary, owner, relay, policy].map((value) => value!.toLowerCase());
    };
    const parties = [`${site.chain}`, site.contract, site.owner, site.relay];
    const file = site.path("policy.txt");
    assert.deepEqual(await provision(readFileSync(file, "utf8")), [...parties, "1"]);
    assert.deepEqual(await provision(await etch("policy", "--from", file)), [...parties, "2"]);
  });
});

for (const name of ["sqlite", "postgres"] as const) {
  describe(`the release's database on ${name}, and its devices`, () => {
    let site: Site;
    before(async () => {
      site = await openSite(name);
    });
    after(() => site.stop());

    async function assertPaidOnce() {
      const { provider, call, treasury, topUps } = site;
      assert.equal(await provider.getBalance(call.to), BigInt(call.value));
      assert.equal(await provider.getTransactionCount(treasury, "pending"), topUps);
    }

    test("every device is there as it was, with its final readings", async () => {
      for (const { address, shown } of Object.values(site.devices)) {
        const now = JSON.parse(await etch("device", "show", address, "--json", ...site.config));
        for (const field of KEPT_FIELDS) assert.deepEqual(now[field], shown[field], field);
        if (["revoked", "retired"].includes(`${shown.status}`))
          assert.equal(now.status, shown.status);
      }
      const { logger } = site.devices;
      const text = await etch("export", logger.address, ...site.config);
      assert.deepEqual(exported(text), recorded(logger, "final"));
    });

    // With the devices on, they would make up for any row that a migration had lost.
    test("the relay alone ends the batches, the call and the top-up that it holds", async () => {
      const { logger, unfunded } = site.devices;
      const whole = recorded(logger, "final", "mined", "stored");
      await site.startRelay();
      await mineUntil(
        site,
        async () =>
          (await served(site, logger)).length >= whole.length &&
          (await served(site, unfunded)).length > 0 &&
          (await site.provider.getBalance(site.call.to)) > 0n,
      );
      assert.deepEqual(await served(site, logger), whole);
      assert.deepEqual(await served(site, unfunded), recorded(unfunded));
      assert.ok((await site.provider.getBalance(unfunded.address)) > parseEther("0.009"));
      await assertPaidOnce();
    });

    test("the devices keep their keys, take the queued policy and empty their journals", async () => {
      const { logger, unfunded } = site.devices;
      const port = await site.startBridge();
      const shells = [site.startDevice("logger", port), site.startDevice("unfunded", port)];
      for (const [i, device] of [logger, unfunded].entries()) {
        assert.equal((await shells[i]!("info")).address!.toLowerCase(), device.address);
        const hex = Buffer.from("after the upgrade").toString("hex");
        const { index } = await shells[i]!(`record -x ${hex}`);
        device.readings.push({ index: Number(index), hex, stage: "new" });
        await shells[i]!("flush");
      }
      await mineUntil(site, async () => {
        const all = await Promise.all(shells.map((shell) => shell("status")));
        return all.every(({ pending, final, recorded }) => pending === "0" && final === recorded);
      });
      assert.equal((await shells[0]!("info")).policy, "2");
      await assertPaidOnce();
    });

    test("the whole history then passes its audit, with the exact readings", async () => {
      const { logger, unfunded } = site.devices;
      for (const device of Object.values(site.devices)) {
        assert.deepEqual(await served(site, device), recorded(device));
        assert.deepEqual((await site.get(`devices/${device.address}`)).holes, []);
      }
      const text = await etch("export", logger.address, ...site.config);
      assert.deepEqual(exported(text), recorded(logger));
      await etch(...audit(site, logger, saved(`${text}\n`)));
      // Old and new files lie together there. The owner has no record of this device.
      await etch(...audit(site, logger, site.path("archive")));
      await etch("audit", unfunded.address, site.path("archive"), ...site.node, ...site.trust);
    });
  });
}
