import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Command, Option } from "commander";
import { brokerAuthorityFile } from "../../admin/pki/broker-authority.js";
import { UserError } from "../../common/errors.js";
import { isLoopback } from "../../common/loopback.js";
import * as parse from "../../common/parse.js";
import { topicPrefix } from "../../transport/mqtt/prefix.js";
import { type BridgeOptions, bridge, listen } from "../../transport/serial/bridge.js";
import { addBaudOption, openSerial } from "../../transport/serial/serial.js";

interface Options {
  broker: string;
  port?: string;
  baud: number;
  listen?: number;
  ca?: string;
  topicPrefix?: string;
}

function bridgeOptions({ broker, ca, topicPrefix }: Options): BridgeOptions {
  const url = URL.parse(broker);
  if (url?.protocol !== (ca ? "mqtts:" : "mqtt:") || !(ca || isLoopback(url.hostname))) {
    throw new UserError("the broker must be mqtts:// with --ca, or mqtt:// on loopback without it");
  }
  const read = (name: string) => readFileSync(join(ca as string, name));
  const credentialsOf = (device: string) => ({
    ca: readFileSync(brokerAuthorityFile(ca as string)),
    cert: read(`devices/${device}.crt`),
    key: read(`devices/${device}.key`),
  });
  return {
    brokerUrl: broker,
    topicPrefix,
    credentialsOf: ca ? credentialsOf : undefined,
    warn: console.error,
  };
}

export default function (command: Command): void {
  addBaudOption(command)
    .option("--broker <url>", "the MQTT broker", "mqtt://127.0.0.1:1883")
    .option("--port <path>", "the device's serial port")
    .addOption(
      new Option("--listen <port>", "serve devices over TCP, on loopback")
        .argParser(parse.integer(0, 65_535))
        .conflicts("port"),
    )
    .option("--topic-prefix <levels>", "as the relay's broker.topicPrefix", topicPrefix)
    .option("--ca <folder>", "holds ca.crt or broker-ca.crt, and devices/<address>.crt and .key")
    .action(async (options: Options) => {
      const { port, baud } = options;
      const settings = bridgeOptions(options);
      if (options.listen !== undefined) {
        const server = await listen(options.listen, settings);
        return console.log(`Listening on 127.0.0.1:${server.port}`);
      }
      if (!port) throw new UserError("give --port or --listen");
      const serial = await openSerial({ port, baud });
      bridge(serial, settings);
      console.log(`Bridging ${port}`);
      await new Promise((resolve) => serial.once("close", resolve));
      throw new UserError(`${port} has closed`);
    });
}
