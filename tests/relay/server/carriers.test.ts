// A carrier's way through a whole relay.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { readCarrierTokens } from "../../../relay/src/server/carriers.js";
import { loadConfig } from "../../../relay/src/server/config.js";
import { startRelay } from "../../../relay/src/server/relay.js";
import { enrol } from "../../../relay/src/store/enrolment.js";
import { assertNotarisedOnce, startChain } from "../support/chain.js";
import { ModelDevice } from "../support/device.js";
import { SignedSession } from "../support/packets.js";
import { makeKeystore, QUICK } from "../support/site.js";
import { scratchFolder, until } from "../support/waiting.js";

const [TOKEN, API_TOKEN] = ["the-token-of-the-phones", "the-token-of-the-operator"];
const folder = scratchFolder();
const tokenFile = join(folder, "phones.token");
writeFileSync(tokenFile, `\ufeff${TOKEN}\r\n`);

const chain = await startChain();
after(chain.stop);
const key = makeKeystore();
const relay = await startRelay({
  database: ":memory:",
  chain: { id: chain.chainId, contract: chain.contract, rpc: [chain.url], finality: 1, pollMs: 20 },
  key: key.files,
  broker: { listen: { port: 0 } },
  http: { port: 0, token: API_TOKEN },
  carriers: { phones: { tokenFile } },
  timing: { ...QUICK, leaseMs: 60_000 },
  logLevel: "silent",
});
after(relay.stop);
await until(relay.ready);

const post = (address: string, body: unknown, token = TOKEN) =>
  fetch(`${relay.httpUrl}/carry/${address}`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify(body),
  });

async function carry(address: string, packets: Buffer[]): Promise<Buffer[]> {
  const response = await post(address, { packets: packets.map((each) => each.toString("base64")) });
  assert.equal(response.status, 200);
  return (await response.json()).packets.map((text: string) => Buffer.from(text, "base64"));
}

test("a batch goes by HTTP, and an unsigned poll changes nothing", async () => {
  const terms = { chainId: BigInt(chain.chainId), contract: chain.contract, relay: key.address };
  const device = new ModelDevice(terms);
  const { address } = device;
  const session = new SignedSession(device.secret);
  const said: Buffer[] = [];
  device.send = (message) => said.push(message);
  await enrol(relay.store, [{ address }]);
  await chain.fund(address);
  const shown = async () => {
    const headers = { authorization: `Bearer ${API_TOKEN}` };
    return (await fetch(`${relay.httpUrl}/api/devices/${address}`, { headers })).json();
  };

  device.poll();
  await carry(address, said.splice(0));
  assert.equal((await shown()).lastContact, null);

  session.open((await carry(address, [session.hello()]))[0]!);
  device.record(60);
  await until(async () => {
    device.poll();
    const packets = said.splice(0).map((message) => session.wrap(message));
    for (const reply of await carry(address, packets)) {
      for (const message of session.unwrap(reply, key.address)) device.receive(message);
    }
    await chain.mine(1);
    return device.idle;
  });
  await assertNotarisedOnce(chain.provider, device);
  assert.notEqual((await shown()).lastContact, null);
});

test("a carrier's token opens nothing else, and a bad request is told why", async () => {
  const { address } = new SignedSession();
  const headers = { authorization: `Bearer ${TOKEN}` };
  assert.equal((await fetch(`${relay.httpUrl}/api/fleet`, { headers })).status, 401);
  assert.equal((await post(address, { packets: ["AAAA"] }, API_TOKEN)).status, 401);
  const long = Buffer.alloc(1103).toString("base64");
  for (const [to, packets, error] of [
    ["0x12", ["AAAA"], /address: must be 0x and 40/],
    [address, ["%"], /packets.0: must be base64/],
    [address, [long], /must be 1 to 1102 bytes/],
    [address, Array(65).fill("AAAA"), /packets: Too big/],
  ] as const) {
    const response = await post(to, { packets });
    assert.equal(response.status, 400);
    assert.match((await response.json()).error, error);
  }
});

test("a carrier's token is found beside the settings, and must be its own", async () => {
  const read = async (http: string) => {
    const file = join(folder, "relay.yaml");
    const settings = `chain: {id: 1, rpc: "${chain.url}", contract: "${chain.contract}"}`;
    writeFileSync(file, `${settings}\ncarriers: {phones: {tokenFile: phones.token}}\n${http}`);
    return readCarrierTokens(await loadConfig(file, {}));
  };
  assert.deepEqual([...(await read("http: {port: 0}"))], [["phones", TOKEN]]);
  await assert.rejects(read(""), /add an http section/);
  await assert.rejects(read(`http: {token: ${TOKEN}}`), /a token that nothing else has/);
});
