// Relays as an operator runs them, and devices that reach them over MQTT.
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { encryptKeystoreJsonSync, hexlify } from "ethers";
import mqtt, { type IClientOptions } from "mqtt";
import { stringify } from "yaml";
import { packagePath } from "../../../relay/src/common/paths.js";
import { signingKey } from "../../../relay/src/protocol/keys.js";
import { downTopic, upTopic } from "../../../relay/src/protocol/topics.js";
import type { ConfigInput } from "../../../relay/src/server/config.js";
import { startChild, waitForOutput } from "../../../relay/src/tools/runners/child.js";
import type { ModelDevice } from "./device.js";
import { scratchFolder } from "./waiting.js";

export const QUICK = { retryMs: 100, resendMs: 400, stallMs: 800, quoteMs: 100, leaseMs: 3000 };
export const FROM_SOURCE = [process.execPath, "--import", "tsx", packagePath("relay/src/cli.ts")];

/** A new key in a keystore that is quick to open. */
export function makeKeystore() {
  const folder = scratchFolder();
  const [secret, password] = [hexlify(randomBytes(32)), randomBytes(12).toString("hex")];
  const { address } = signingKey(secret);
  const files = { keystore: join(folder, "key.json"), passwordFile: join(folder, "password") };
  const json = encryptKeystoreJsonSync({ address, privateKey: secret }, password, {
    scrypt: { N: 2 },
  });
  writeFileSync(files.keystore, json);
  writeFileSync(files.passwordFile, `${password}\n`);
  return { address, secret, password, files };
}

export function writeConfig(config: ConfigInput): string {
  const file = join(scratchFolder(), "relay.yaml");
  writeFileSync(file, stringify(config));
  return file;
}

/** Runs `etch relay` as its own process. */
export async function spawnRelay(configFile: string, [program, ...args] = FROM_SOURCE) {
  const child = startChild(program!, [...args, "relay", "--config", configFile]);
  let output = "";
  const keep = (chunk: Buffer) => {
    output += chunk;
  };
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", keep);
  const started = JSON.parse((await waitForOutput(child, /^.*"msg":"started"}$/m))[0]);
  return {
    child,
    started: started as { relay: string; broker: string; http: string },
    output: () => output,
  };
}

/** Gives a device its own connection. It polls on a timer, unless that is zero. */
export async function connect(
  device: ModelDevice,
  url: string,
  options: IClientOptions = {},
  pollMs = 150,
) {
  const { address } = device;
  const client = await mqtt.connectAsync(url, {
    ...{ clientId: address, username: address, reconnectPeriod: 200, queueQoSZero: false },
    ...options,
  });
  client.on("error", () => {}).on("message", (_, payload) => device.receive(payload));
  await client.subscribeAsync(downTopic(address));
  device.send = (payload) => void client.publish(upTopic(address), payload);
  const timer = pollMs ? setInterval(() => device.poll(), pollMs) : undefined;
  return {
    client,
    close() {
      clearInterval(timer);
      return client.endAsync(true);
    },
  };
}
