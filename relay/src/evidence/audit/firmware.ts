import { LeafKind } from "../../protocol/leaves.js";
import type { Details } from "../entry.js";
import type { VerifiedLeaf } from "./leaves.js";

/** Readings that one firmware took, by the device's own account. It may not have named itself. */
export interface Firmware {
  version?: string;
  hash?: string;
  first: number;
  last: number;
  readings: number;
}

type Name = Pick<Firmware, "version" | "hash">;

const isSame = (a: Name, b: Name) => a.version === b.version && a.hash === b.hash;

/** Follows one stream. Firmware changes only at a boot, and boot and clock leaves name it. */
export class FirmwareRuns {
  private readonly boots: Firmware[] = [];

  note(leaf: VerifiedLeaf, followsGap: boolean, details?: Details): void {
    const { kind, index } = leaf;
    const mayBeNew = followsGap || kind === LeafKind.boot || kind === LeafKind.damaged;
    if (mayBeNew || this.boots.length === 0) this.boots.push({ first: 0, last: 0, readings: 0 });
    const boot = this.boots.at(-1) as Firmware;
    if (details) {
      boot.version ??= details.firmwareVersion || undefined;
      boot.hash ??= details.firmwareHash;
    }
    if (!leaf.isReading || !leaf.isAsked) return;
    if (boot.readings++ === 0) boot.first = index;
    boot.last = index;
  }

  get runs(): Firmware[] {
    const runs: Firmware[] = [];
    for (const boot of this.boots.filter(({ readings }) => readings > 0)) {
      const run = runs.at(-1);
      if (run && isSame(run, boot))
        [run.last, run.readings] = [boot.last, run.readings + boot.readings];
      else runs.push({ ...boot });
    }
    return runs;
  }
}
