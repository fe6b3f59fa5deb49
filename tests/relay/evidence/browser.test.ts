// The package's entry point, bundled as for a browser and run where nothing of Node's exists.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { runInNewContext } from "node:vm";
import { build } from "esbuild";
import * as onNode from "etch-notary";
import { packagePath } from "../../../relay/src/common/paths.js";
import { etch } from "../cli/cli.js";
import { attest } from "../support/stack.js";
import { EPOCH, History, reading, startWorld } from "./history.js";

const { outputFiles } = await build({
  stdin: {
    contents: 'import * as etch from "etch-notary"; give(etch);',
    resolveDir: packagePath(),
  },
  ...{ bundle: true, platform: "browser", format: "esm", write: false },
});
const web = {
  fetch,
  URL,
  AbortController,
  AbortSignal,
  TextEncoder,
  TextDecoder,
  atob,
  performance,
  setTimeout,
  clearTimeout,
};
let inBrowser: typeof onNode;
const context = { ...web, give: (api: typeof onNode) => (inBrowser = api) };
await runInNewContext(`(async () => {${outputFiles[0]!.text}})()`, context);

const world = await startWorld();
after(() => world.stop());
const { anvil, chainId, contract, config, owner } = world;
/** [{0: "t", 8: h'fbff'}], whose base64 differs from its base64url. */
const SENML = Buffer.from("81a20061740842fbff", "hex");

test("the bundle has no Node global to lean on", () => {
  const types = "[typeof Buffer, typeof process, typeof require, typeof global].join()";
  assert.equal(runInNewContext(types, context), "undefined,undefined,undefined,undefined");
});

for (const hashId of [1, 2, 3] as const) {
  test(`with hash ${hashId}, verify and audit say the same in a browser as on Node`, async () => {
    const history = new History(world, hashId);
    const device = history.address;
    const payloads = ["4 °C", SENML, "\ufffd", Buffer.of(0xff)];
    await history.commit([
      ...(await history.boot(EPOCH)),
      ...payloads.map((p) => reading(EPOCH, p)),
    ]);
    await attest(owner, contract, [
      { device, record: { version: 1, type: "instrument", serial: "A1" } },
    ]);
    const [proof, lines] = await Promise.all([
      etch("proof", device, 2, "--offline", "-c", config),
      etch("export", device, "-c", config),
    ]);
    assert.match(lines, /"value":"-_8".*"text":"\ufffd".*"hex":"0xff"/s);
    const expected = { chainId, contracts: [contract], device };
    const options = { ...expected, rpc: anvil.url, owner: owner.address };
    const blockHash = (await anvil.provider.getBlock(JSON.parse(proof).block))!.hash!;
    const altered = (text: string) => text.replace("4 °C", "3 °C");

    const ask = async ({ verify, audit }: typeof onNode) =>
      JSON.parse(
        JSON.stringify([
          await verify(proof, options),
          await verify(proof, { ...expected, blockHash }),
          await verify(altered(proof), options),
          await audit([new File([lines], "export")], options),
          await audit([{ name: "export", stream: () => [altered(lines)] }], options),
        ]),
      );
    const answers = await ask(inBrowser);
    assert.deepEqual(
      answers.map(({ valid, passed }) => valid ?? passed),
      [true, true, false, true, false],
    );
    assert.deepEqual([answers[0].records.length, answers[3].readings], [1, 4]);
    assert.deepEqual(answers, await ask(onNode));
  });
}
