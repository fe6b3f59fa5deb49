import { randomBytes } from "node:crypto";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { UserError } from "../../common/errors.js";
import { fileError } from "../../common/files.js";
import { type Batch, leavesUnderRoot } from "../../domain/batch/batch.js";
import { packLeaves } from "../../protocol/leaves.js";
import type { ArchiveRecord } from "./records.js";
import { appendMember, findBatches, keyOf, readBatches, SEGMENT_SUFFIX } from "./segment.js";
import { filesOfDay, isDayFolder, readExportFile } from "./version1.js";

/** A segment is left for another at this size, or when the day changes. */
const SEGMENT_SIZE = 64 << 20;

/** The bytes that one write added to a segment. */
export interface Written {
  name: string;
  offset: number;
  end: number;
}

/**
 * The second copy: a directory that is only ever added to. The directory itself is never made here.
 * If its mount were missing, the second copy would land on the same disk as the first.
 */
export class Archive {
  private segment: { name: string; size: number } | undefined;
  private oldFiles: { path: string; block: number }[] | undefined;

  constructor(readonly directory: string) {}

  /** Resolves once they are durable. A write must end before the next begins. */
  async write(records: readonly ArchiveRecord[]): Promise<Written> {
    const today = new Date().toISOString().slice(0, 10);
    let { segment } = this;
    // After a failure, nothing is known of how the segment ends.
    this.segment = undefined;
    const isOpen = segment?.name.startsWith(today) && segment.size < SEGMENT_SIZE;
    // It may have been removed, or replaced with an older copy.
    if (!segment || !isOpen || !(await this.has(segment.name, segment.size))) {
      const unique = `${Date.now()}-${randomBytes(4).toString("hex")}`;
      segment = { name: `${today}-${unique}${SEGMENT_SUFFIX}`, size: 0 };
    }
    const { name, size: offset } = segment;
    const end = await appendMember(join(this.directory, name), offset, records);
    this.segment = { name, size: end };
    return { name, offset, end };
  }

  /** The names of its segments, and of the folders of version 1, oldest first. */
  async list(): Promise<{ segments: string[]; days: string[] }> {
    const names = await readdir(this.directory).catch((error) =>
      Promise.reject(fileError(this.directory, error)),
    );
    names.sort();
    const segments = names.filter((name) => name.endsWith(SEGMENT_SUFFIX) && !name.startsWith("."));
    return { segments, days: names.filter(isDayFolder) };
  }

  /** Whether this file is here, and at least this long. */
  has(name: string, bytes: number): Promise<boolean> {
    return stat(join(this.directory, name)).then(
      ({ size }) => size >= bytes,
      () => false,
    );
  }

  /** Gives pruned batches their leaves again, checked against their roots. Any that it lacks stay. */
  async fill(batches: readonly Batch[]): Promise<void> {
    const missing = new Map<string, Batch[]>();
    for (const batch of batches) {
      const key = keyOf(batch.device, batch.stream, batch.firstIndex);
      missing.set(key, [...(missing.get(key) ?? []), batch]);
    }
    const devices = new Set(batches.map(({ device }) => device));
    for (const path of await this.likeliestFiles(batches)) {
      const records = path.endsWith(SEGMENT_SUFFIX)
        ? readBatches(
            path,
            (await findBatches(path, devices)).filter((e) =>
              missing.has(keyOf(e.device, e.stream, e.first)),
            ),
          )
        : readExportFile(path);
      for await (const record of records) {
        if (!record) continue;
        const key = keyOf(record.anchor.device, record.stream, record.first);
        const variants = missing.get(key) ?? [];
        const match = variants.find((batch) => leavesUnderRoot(batch, null, record.leaves));
        if (match) match.leaves = packLeaves(record.leaves);
        if (variants.every(({ leaves }) => leaves)) missing.delete(key);
        if (missing.size === 0) return;
      }
    }
  }

  /** Every file, from those that were being written when these batches became final. */
  private async likeliestFiles(batches: readonly Batch[]): Promise<string[]> {
    const { segments, days } = await this.list();
    if (segments.length + days.length === 0) {
      throw new UserError(`the archive in ${this.directory} is empty; is it mounted?`);
    }
    this.oldFiles ??= (
      await Promise.all(days.map((day) => filesOfDay(join(this.directory, day))))
    ).flat();
    const lowest = (of: (batch: Batch) => number | null) =>
      batches.reduce((least, batch) => Math.min(least, of(batch) ?? 0), Infinity);
    const [block, storedAt] = [lowest((b) => b.blockNumber), lowest((b) => b.storedAt)];
    const day = new Date(storedAt).toISOString().slice(0, 10);

    const paths = [
      ...this.oldFiles.map(({ path }) => path),
      ...segments.map((name) => join(this.directory, name)),
    ];
    const isOld = day <= (days.at(-1) ?? "");
    const start = isOld
      ? this.oldFiles.findLastIndex((file) => file.block < block)
      : this.oldFiles.length + segments.findLastIndex((name) => name < day) + 1;
    const at = Math.max(0, start);
    return [...paths.slice(at), ...paths.slice(0, at).reverse()];
  }
}
