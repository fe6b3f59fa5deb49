import type { Command } from "commander";
import { Authority } from "../../admin/pki/authority.js";
import * as parse from "../../common/parse.js";
import { daysOption } from "../options/days.js";

export default function (command: Command): void {
  command
    .command("init <folder>")
    .description(
      "Make an authority and an ACL if there are none, and new broker and relay certificates",
    )
    .requiredOption(
      "--host <name>",
      "a name or address of the broker; may be repeated",
      parse.each(parse.host),
    )
    .addOption(daysOption())
    .action(async (folder: string, { host: hosts, days }: { host: string[]; days: number }) => {
      const authority = await Authority.create(folder);
      const name = hosts[0] as string;
      await authority.certifyKey("broker", { name, hosts, role: "server", days });
      await authority.certifyKey("relay", { name: "relay", role: "client", days });
      console.log(
        `${folder} holds ca.crt, ca.key, broker.crt, broker.key, relay.crt, relay.key and acl.`,
      );
    });
}
