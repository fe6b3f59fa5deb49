import { type MinedCommitment, placeOf } from "../../domain/batch/batch.js";
import { holesOf } from "../../domain/batch/holes.js";
import type { Context } from "../../domain/context.js";
import { anchorBatches } from "../../domain/device/anchoring.js";
import { committedPlaces } from "../../domain/device/commits.js";
import type { Device } from "../../domain/device/device.js";
import { isComplete } from "../../domain/sender/attempts.js";
import { readHistory, replaceHoles } from "../../store/holes.js";
import type { Session } from "../../store/session.js";
import type { UnitOfWork } from "../../store/unit-of-work.js";

/** Anchors the batches that these commitments name. Their devices must be locked. */
export async function recordAnchors(
  work: UnitOfWork,
  mined: ReadonlyMap<Device, MinedCommitment[]>,
  context: Context,
): Promise<void> {
  await work.loadBatches(
    [...mined].flatMap(([device, own]) =>
      own.map(({ commitment }) => [device, placeOf(commitment)] as const),
    ),
  );
  for (const [device, own] of mined) anchorBatches(device, own, context);
}

/** Works out afresh which of a device's leaves the relay can never make whole. */
export async function scanHoles(session: Session, device: Device, now: number): Promise<void> {
  const { sender, stream } = device;
  const history = await readHistory(session, sender.address);
  const underWay = committedPlaces(sender.attempts.filter(isComplete));
  // What the device still has, it can still send. A late poll may understate what it has freed.
  const freed = Math.max(device.journalFirst, device.provenEnd);
  await replaceHoles(session, sender.address, holesOf(history, underWay, stream, freed));
  device.holeScanAt = null;
  // A millisecond of rest for each row read, so that no device can keep the relay at this.
  sender.lookupAt = Math.max(sender.lookupAt, now + history.batches.length);
}
