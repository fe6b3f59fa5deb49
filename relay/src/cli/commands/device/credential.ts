import { Option } from "commander";
import {
  installCertificate,
  issueCredential,
  uploadCommands,
} from "../../../admin/pki/credential.js";
import { UserError } from "../../../common/errors.js";
import * as parse from "../../../common/parse.js";
import type { Hex } from "../../../protocol/bytes.js";
import type { Store } from "../../../store/store.js";
import { addBaudOption, withSerialShell } from "../../../transport/serial/serial.js";
import { daysOption } from "../../options/days.js";
import { type StoreOptions, withStore } from "../../options/store.js";
import type { AddCommand } from "../device.js";

interface Options extends StoreOptions {
  ca: string;
  days: number;
  key?: Hex;
  voucher?: Hex;
  port?: string;
  baud: number;
  forBridge?: boolean;
}

async function run(store: Store, address: Hex, options: Options): Promise<void> {
  const { ca, days, key, voucher, port, baud, forBridge } = options;
  if (!key !== !voucher) throw new UserError("--key and --voucher go together");
  // X.509 is slow to load, and the other device commands do without it.
  const { Authority } = await import("../../../admin/pki/authority.js");
  const authority = await Authority.open(ca);

  if (port) {
    await withSerialShell({ port, baud }, (shell, info) => {
      if (info.address?.toLowerCase() !== address) {
        throw new UserError(`the device on ${port} is ${info.address ?? "not provisioned"}`);
      }
      return installCertificate(shell, store, address, { authority, days });
    });
    return console.log(`${address} has its new certificate.`);
  }
  const source = key && voucher ? { key, voucher } : forBridge ? "new" : "stored";
  const certificate = await issueCredential(store, authority, address, source, days);
  if (forBridge) return console.log(`Wrote devices/${address}.crt and .key in ${ca}.`);
  const commands = uploadCommands("cert", certificate);
  if (source !== "stored") commands.unshift(...uploadCommands("ca", authority.brokerAuthority));
  console.error("Give the device's shell these lines:");
  console.log(commands.map((command) => `etch ${command}`).join("\n"));
}

export function addCredentialCommand(command: AddCommand): void {
  addBaudOption(command("credential", "Enrol a device and issue or renew its TLS certificate"))
    .argument("<address>", "the device", parse.address)
    .requiredOption("--ca <folder>", "from etch ca init")
    .option(
      "--key <hex>",
      "from the device's etch tls key (default: the one it gave before)",
      parse.hex(65),
    )
    .option("--voucher <hex>", "from the same answer", parse.hex(65))
    .addOption(new Option("--port <path>", "renew it over this serial port").conflicts("key"))
    .addOption(
      new Option("--for-bridge", "make the key here, for etch bridge").conflicts(["key", "port"]),
    )
    .addOption(daysOption())
    .action((address: Hex, options: Options) =>
      withStore(options, "create", (store) => run(store, address, options)),
    );
}
