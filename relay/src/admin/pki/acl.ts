// Mosquitto's access list. One pattern gives each device its own two topics and no others.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../common/errors.js";
import { type OutputKind, writeOutput } from "../../common/output.js";
import type { Hex } from "../../protocol/bytes.js";
import { downTopic, upTopic } from "../../protocol/topics.js";
import { revokedDevices } from "../../store/enrolment.js";
import type { Session } from "../../store/session.js";

const ACL: OutputKind = { name: "an access list from etch", start: /^# Written by etch;/ };

export function writeAcl(folder: string, revoked: Hex[]): Promise<void> {
  const lines = [
    "# Written by etch; edits are lost. %u is the name in the client's certificate.",
    `pattern write ${upTopic("%u")}`,
    `pattern read ${downTopic("%u")}`,
    "",
    "user relay",
    `topic read ${upTopic("+")}`,
    `topic write ${downTopic("+")}`,
    ...revoked.flatMap((device) => ["", `user ${device}`, "topic deny #"]),
  ];
  return writeOutput(join(folder, "acl"), [`${lines.join("\n")}\n`], ACL);
}

/** Bars each revoked device. */
export async function renewAcl(session: Session, folder: string): Promise<void> {
  if (!existsSync(join(folder, "acl")))
    throw new UserError(`${folder} has no acl; etch ca init makes one`);
  await writeAcl(folder, await revokedDevices(session));
}
