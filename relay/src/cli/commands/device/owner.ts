import { Option } from "commander";
import { checkServed, readPolicyFile } from "../../../admin/owner/policy.js";
import { readSignedUpdate, writeUpdate } from "../../../admin/owner/update-file.js";
import {
  type Omissions,
  prepareRetirement,
  prepareUpdate,
  retire,
  submitUpdate,
  type Update,
  updatePolicy,
} from "../../../admin/owner/updates.js";
import { UserError } from "../../../common/errors.js";
import * as parse from "../../../common/parse.js";
import { plural } from "../../../common/units.js";
import type { Hex } from "../../../protocol/bytes.js";
import { addKeyOptions, type KeyOptions, openKey, openPayer } from "../../options/key.js";
import { type StoreOptions, withStore } from "../../options/store.js";
import type { AddCommand } from "../device.js";

type Options = StoreOptions & KeyOptions & { prepare?: string };

const prepareOption = (): Option =>
  new Option("--prepare <file>", "use no key: write it here, for etch owner sign").conflicts([
    "keystore",
    "signer",
  ]);

function report(
  verb: string,
  { update, omissions }: { update: Update; omissions: Omissions },
): void {
  const { taken, queued, objections } = omissions;
  if (objections.length > 0) console.error(objections.map((why) => `Left out: ${why}`).join("\n"));
  if (taken + queued > 0) console.error(`Already: ${taken} with it, and ${queued} yet to take it.`);
  const left = objections.length > 0 ? `; ${objections.length} left out` : "";
  console.log(
    `${verb} version ${update.policy.version} for ${plural(update.devices.length, "device")}${left}.`,
  );
}

const update = (addresses: Hex[] = [], options: Options & { all?: boolean; policy: string }) =>
  withStore(options, "existing", async (store, { chain }) => {
    if (Boolean(options.all) === addresses.length > 0) {
      throw new UserError("name some devices, or give --all");
    }
    const devices = options.all ? "all" : addresses;
    const policy = await readPolicyFile(options.policy);
    checkServed(policy, chain);
    if (!options.prepare) {
      return report("Queued", await updatePolicy(store, devices, policy, await openKey(options)));
    }
    const prepared = await prepareUpdate(store, devices, policy);
    await writeUpdate(options.prepare, prepared.update);
    report("Prepared", prepared);
  });

const submit = (file: string, options: StoreOptions) =>
  withStore(options, "existing", async (store, { chain }) => {
    const signed = await readSignedUpdate(file);
    checkServed(signed.policy, chain);
    report("Queued", await submitUpdate(store, signed));
  });

const retireOne = (device: Hex, options: Options & { policy?: string; replacedBy?: Hex }) =>
  withStore(options, "existing", async (store, { chain }) => {
    const current = options.policy ? await readPolicyFile(options.policy) : undefined;
    if (options.prepare) {
      await writeUpdate(options.prepare, await prepareRetirement(store, device, current));
      return console.log("Prepared. The owner signs it, and runs etch owner retire for auditors.");
    }
    const key = await openKey(options);
    const owner = await openPayer(key, chain.rpc[0] as string, chain.id);
    const { contract } = await retire(store, device, key, current);
    console.log(`${device} retires when it next connects.`);
    const { attest } = await import("../../../admin/owner/attest.js");
    const record = { version: 1, type: "retired", replacedBy: options.replacedBy } as const;
    console.log(`Anchored that in ${await attest(owner, contract, [{ device, record }])}`);
  });

export function addOwnerCommands(command: AddCommand): void {
  addKeyOptions(
    command("update", "Sign a new policy, which the relay delivers"),
    "the present owner",
  )
    .argument("[address...]", "the devices", parse.each(parse.address))
    .option("--all", "every device that is neither revoked nor retired")
    .requiredOption("--policy <file>", "from etch policy --from")
    .addOption(prepareOption())
    .action(update);

  command("submit", "Have the relay deliver an update that the owner signed elsewhere")
    .argument("<file>", "from etch owner sign")
    .action(submit);

  addKeyOptions(
    command("retire", "Have a device end its stream and return its balance"),
    "its owner",
  )
    .argument("<address>", "the device", parse.address)
    .option("--policy <file>", "its present policy, unless etch provision or update set that")
    .option("--replaced-by <address>", "the device that takes its place", parse.address)
    .addOption(prepareOption().conflicts("replacedBy"))
    .action(retireOne);
}
