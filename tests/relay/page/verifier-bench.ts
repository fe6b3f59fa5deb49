// `make verifier-bench`: 100,000 salted SenML readings in the browser's verifier, on a modelled chain.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { packagePath } from "../../../relay/src/common/paths.js";
import { saved } from "../cli/cli.js";
import { balancer, CHAIN_ID, MINUTE, NOTARY, serve } from "../evidence/shipper/chain.js";
import { DEVICE, Story } from "../evidence/shipper/story.js";
import { fillIn, page, sees, watchProgress } from "./browser.js";
import { senml } from "./shipment.js";

const READINGS = Number(process.env.READINGS ?? 100_000);

test(`${READINGS} readings`, async (t) => {
  const story = new Story().clock();
  for (let i = 1; i <= READINGS; i++) {
    story.chain.now += MINUTE;
    const temperature = Math.round(500 + 350 * Math.sin(i / 900)) / 100;
    story.write("reading", Buffer.from(senml({ temperature, humidity: 40 + (i % 200) / 10 })));
    if (i % 250 === 0) story.clock().commit();
  }
  const text = story.exported().join("\n");
  const file = saved(text);
  await page.goto(`${pathToFileURL(packagePath("relay/dist/page/verifier.html"))}`);
  const rpc = await serve(balancer(story.chain));
  await fillIn({
    rpc,
    chainId: `${CHAIN_ID}`,
    contracts: NOTARY,
    devices: DEVICE,
    limits: "Cel=2..8",
  });
  await watchProgress();

  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  const cpuSeconds = async () =>
    (await session.send("Performance.getMetrics")).metrics.find(
      ({ name }) => name === "ProcessTime",
    )!.value;
  const [cpu, start] = [await cpuSeconds(), performance.now()];
  await page.setInputFiles("[type=file]", file);
  await sees(`PASSED: ${READINGS} readings verified`);
  const seconds = (performance.now() - start) / 1000;
  const steps = await page.evaluate<number>("new Set(steps).size");
  t.diagnostic(
    `${Math.round(text.length / 1e6)} MB in ${((await cpuSeconds()) - cpu).toFixed(1)} s of the page's CPU time, ${seconds.toFixed(1)} s by the clock, with ${steps} steps of progress`,
  );
  assert.ok(steps > 10);
});
