// Mosquitto's access list. One pattern gives each device its own two topics and no others.
// A ban is only ever added, since the database may have been restored from before it.

import { existsSync } from "node:fs";
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import { UserError } from "../../common/errors.js";
import { fileError, readUserText } from "../../common/files.js";
import { type OutputKind, writeOutput } from "../../common/output.js";
import type { Hex } from "../../protocol/bytes.js";
import { downTopic, upTopic } from "../../protocol/topics.js";
import { revokedDevices } from "../../store/enrolment.js";
import type { Session } from "../../store/session.js";

const ACL: OutputKind = { name: "an access list from etch", start: /^# Written by etch/ };
const MAX_FILE_SIZE = 256 << 20;

const banOf = (device: Hex): string => `\nuser ${device}\ntopic deny #\n`;

async function bannedIn(file: string): Promise<Hex[]> {
  const text = await readUserText(file, MAX_FILE_SIZE);
  const bans = text.matchAll(/^user (0x[0-9a-f]{40})\s+topic deny #/gm);
  return Array.from(bans, ([, device]) => device as Hex);
}

/** Writes the list afresh, with the bans that it had. */
export async function writeAcl(folder: string, topicPrefix?: string): Promise<void> {
  const file = join(folder, "acl");
  const banned = existsSync(file) ? await bannedIn(file) : [];
  const rules = [
    "# Written by etch. %u is the name in the client's certificate.",
    `pattern write ${upTopic("%u", topicPrefix)}`,
    `pattern read ${downTopic("%u", topicPrefix)}`,
    "",
    "user relay",
    `topic read ${upTopic("+", topicPrefix)}`,
    `topic write ${downTopic("+", topicPrefix)}`,
  ];
  await writeOutput(file, [`${rules.join("\n")}\n`, ...banned.map(banOf)], ACL);
}

/** Bars each revoked device that is not barred yet. */
export async function renewAcl(session: Session, folder: string): Promise<void> {
  const file = join(folder, "acl");
  if (!existsSync(file)) throw new UserError(`${folder} has no acl; etch ca init makes one`);
  const banned = new Set(await bannedIn(file));
  const bans = (await revokedDevices(session)).filter((device) => !banned.has(device)).map(banOf);
  await appendFile(file, bans.join(""), { flush: true }).catch((error) =>
    Promise.reject(fileError(file, error)),
  );
}
