import { checkServed, readPolicyFile } from "../../../admin/owner/policy.js";
import { retire, updatePolicy } from "../../../admin/owner/updates.js";
import { UserError } from "../../../common/errors.js";
import * as parse from "../../../common/parse.js";
import { plural } from "../../../common/units.js";
import { type KeyOptions, openKey } from "../../../eth/wallet.js";
import type { Hex } from "../../../protocol/bytes.js";
import { devicesInService } from "../../../store/enrolment.js";
import { addKeyOptions, openPayer } from "../../options/key.js";
import { type StoreOptions, withStore } from "../../options/store.js";
import type { AddCommand } from "../device.js";

type Options = StoreOptions & KeyOptions;

export function addOwnerCommands(command: AddCommand): void {
  addKeyOptions(
    command("update", "Sign a new policy, which the relay delivers"),
    "the present owner",
  )
    .argument("[address...]", "the devices", parse.each(parse.address))
    .option("--all", "every device that is neither revoked nor retired")
    .requiredOption("--policy <file>", "from etch policy --from")
    .action((addresses: Hex[] = [], options: Options & { all?: boolean; policy: string }) =>
      withStore(options, "existing", async (store, { chain }) => {
        if (Boolean(options.all) === addresses.length > 0)
          throw new UserError("name some devices, or give --all");
        const policy = await readPolicyFile(options.policy);
        checkServed(policy, chain);
        const key = await openKey(options);
        const count = await updatePolicy(
          store,
          options.all ? await devicesInService(store) : addresses,
          policy,
          key,
        );
        console.log(`Queued version ${policy.version} for ${plural(count, "device")}.`);
      }),
    );

  addKeyOptions(
    command("retire", "Have a device end its stream and return its balance"),
    "its owner",
  )
    .argument("<address>", "the device", parse.address)
    .option("--policy <file>", "its present policy, unless etch provision or update set that")
    .option("--replaced-by <address>", "the device that takes its place", parse.address)
    .action((device: Hex, options: Options & { policy?: string; replacedBy?: Hex }) =>
      withStore(options, "existing", async (store, { chain }) => {
        const current = options.policy ? await readPolicyFile(options.policy) : undefined;
        const key = await openKey(options);
        const owner = await openPayer(key, chain.rpc[0] as string, chain.id);
        const { contract } = await retire(store, device, key, current);
        console.log(`${device} retires when it next connects.`);
        const { attest } = await import("../../../admin/owner/attest.js");
        const record = { version: 1, type: "retired", replacedBy: options.replacedBy } as const;
        console.log(`Anchored that in ${await attest(owner, contract, [{ device, record }])}`);
      }),
    );
}
