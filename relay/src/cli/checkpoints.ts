// An audit's checkpoint is named by its hash, which the user gives back as an argument. So a file
// counts only if it is the very one that the user's own audit wrote.
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { UserError } from "../common/errors.js";
import { fileError } from "../common/files.js";
import type { Checkpoint } from "../evidence/chain-view.js";
import { type Hex, toHex } from "../protocol/bytes.js";
import { sha256 } from "../protocol/sha256.js";

export const CHECKPOINT_ID_SIZE = 16;

const folder = () => join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "etch");
const pathOf = (id: Hex) => join(folder(), `audit-${id}.json`);
const idOf = (bytes: Buffer): Hex => toHex(sha256(bytes).subarray(0, CHECKPOINT_ID_SIZE));

export async function saveCheckpoint(checkpoint: Checkpoint): Promise<Hex> {
  const bytes = Buffer.from(JSON.stringify(checkpoint));
  await mkdir(folder(), { recursive: true, mode: 0o700 });
  await writeFile(pathOf(idOf(bytes)), bytes);
  return idOf(bytes);
}

export async function loadCheckpoint(id: Hex): Promise<Checkpoint> {
  const path = pathOf(id);
  const bytes = await readFile(path).catch((error) => Promise.reject(fileError(path, error)));
  if (idOf(bytes) !== id) throw new UserError(`${path} has changed since an audit wrote it`);
  return JSON.parse(bytes.toString());
}

export const dropCheckpoint = (id: Hex): Promise<void> =>
  rm(pathOf(id), { force: true }).catch(() => {});
