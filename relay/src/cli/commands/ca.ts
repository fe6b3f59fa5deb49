import type { Command } from "commander";
import { writeAcl } from "../../admin/pki/acl.js";
import { Authority } from "../../admin/pki/authority.js";
import { setBrokerAuthority } from "../../admin/pki/broker-authority.js";
import * as parse from "../../common/parse.js";
import { topicPrefix } from "../../transport/mqtt/prefix.js";
import { daysOption } from "../options/days.js";

interface Options {
  host: string[];
  days: number;
  topicPrefix?: string;
  brokerCa?: string;
}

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
    .option("--topic-prefix <levels>", "write the ACL for this broker.topicPrefix", topicPrefix)
    .option("--broker-ca <file>", "the authority of a hosted broker, for devices to trust")
    .addOption(daysOption())
    .action(async (folder: string, { host: hosts, days, topicPrefix, brokerCa }: Options) => {
      const authority = await Authority.create(folder);
      if (topicPrefix) await writeAcl(folder, topicPrefix);
      if (brokerCa) await setBrokerAuthority(folder, brokerCa);
      const name = hosts[0] as string;
      await authority.certifyKey("broker", { name, hosts, role: "server", days });
      await authority.certifyKey("relay", { name: "relay", role: "client", days });
      console.log(
        `${folder} holds ca.crt, ca.key, broker.crt, broker.key, relay.crt, relay.key and acl.`,
      );
    });
}
