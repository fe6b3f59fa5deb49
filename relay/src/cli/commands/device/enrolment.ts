import { Option } from "commander";
import { label, readEnrolments } from "../../../admin/enrolment/import.js";
import { UserError } from "../../../common/errors.js";
import * as parse from "../../../common/parse.js";
import { plural } from "../../../common/units.js";
import { STATUSES } from "../../../domain/status.js";
import type { Hex } from "../../../protocol/bytes.js";
import { type Enrolment, enrol, revoke, revokedDevices } from "../../../store/enrolment.js";
import { type DeviceQuery, listDevices, showDevice } from "../../../store/fleet.js";
import { addressOrLabel, deviceNamed } from "../../options/devices.js";
import { type StoreOptions, withStore } from "../../options/store.js";
import { formatDevice, formatDevices } from "../../print-fleet.js";
import type { AddCommand } from "../device.js";

type ViewOptions = StoreOptions & { json?: boolean };

function enrolAll(options: StoreOptions, devices: Enrolment[]): Promise<void> {
  return withStore(options, "create", async (store) => {
    const added = await enrol(store, devices);
    const known = devices.length - added;
    console.log(
      `Enrolled ${plural(added, "device")}${known > 0 ? `; ${known} known already` : ""}.`,
    );
    const named = new Set(devices.map(({ address }) => address));
    for (const address of await revokedDevices(store)) {
      if (named.has(address)) console.error(`${address} stays revoked.`);
    }
  });
}

export function addEnrolmentCommands(command: AddCommand): void {
  command("add", "Let a device use the relay")
    .argument("<address>", "as the device's etch info gives it", parse.address)
    .option("--label <text>", "a name for people", label)
    .option("--owner <address>", "the owner that its policy names", parse.address)
    .action((address: Hex, options: StoreOptions & Enrolment) =>
      enrolAll(options, [{ address, label: options.label, owner: options.owner }]),
    );

  command("import", "Add each device in a CSV file, or none if a row is wrong")
    .argument("<file>", "with a column address, and perhaps label and owner")
    .action(async (file: string, options: StoreOptions) =>
      enrolAll(options, await readEnrolments(file)),
    );

  command("list", "List devices, those that need attention first")
    .option("--search <text>", "words from its label, or part of its address")
    .addOption(new Option("--status <name>", "only these").choices(["stuck", ...STATUSES]))
    .option("--json", "print JSON")
    .action((options: ViewOptions & DeviceQuery) =>
      withStore(options, "existing", async (store) => {
        const { devices } = await listDevices(store, options);
        console.log(options.json ? JSON.stringify(devices, null, 2) : formatDevices(devices));
      }),
    );

  command("show", "Show where a device stands and, if it is stuck, what to do")
    .argument("<device>", "its address or label", addressOrLabel)
    .option("--json", "print JSON")
    .action((name: string, options: ViewOptions) =>
      withStore(options, "existing", async (store) => {
        const device = await showDevice(store, await deviceNamed(store, name));
        console.log(options.json ? JSON.stringify(device, null, 2) : formatDevice(device));
      }),
    );

  command("revoke", "Refuse a device from now on, and stop funding it")
    .argument("<address>", "the device", parse.address)
    .option("--ca <folder>", "also bar it in this authority's ACL")
    .action((address: Hex, options: StoreOptions & { ca?: string }) =>
      withStore(options, "existing", async (store, { broker }) => {
        if (!(await revoke(store, address))) throw new UserError(`${address} is not enrolled`);
        console.log(`Revoked ${address}.`);
        if (!options.ca) return;
        await (await import("../../../admin/pki/acl.js")).renewAcl(store, options.ca);
        if (broker.url) console.log("Reload Mosquitto, so that it reads the new ACL.");
      }),
    );
}
