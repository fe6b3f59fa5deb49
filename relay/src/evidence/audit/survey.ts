// A first, quick reading of the files, for what the audit must know before it asks the chain.

import { type Buffer, type Hex, MalformedError, toHex } from "../../protocol/bytes.js";
import { rootOfPath } from "../../protocol/round.js";
import type { DeviceRound } from "../final-batch.js";
import { type ExportFile, type Place, readExports } from "./lines.js";

/** What a line says of a round. It counts only if the chain has that root. */
export interface RoundClaim extends Pick<DeviceRound, "aggregator" | "number" | "block"> {
  /** Absent if the path is malformed. */
  root?: Hex;
  entry?: Buffer;
  place: Place;
}

/** What the files say of one device. */
export class Survey {
  readonly claims: RoundClaim[] = [];
  /** The least and greatest block that any line names. They say where to look, and prove nothing. */
  firstBlock = Infinity;
  lastBlock = 0;

  note(block: number): void {
    this.firstBlock = Math.min(this.firstBlock, block);
    this.lastBlock = Math.max(this.lastBlock, block);
  }
}

function rootIn({ device, path }: DeviceRound): Hex | undefined {
  try {
    return toHex(rootOfPath(device, path));
  } catch (error) {
    if (error instanceof MalformedError) return undefined;
    throw error;
  }
}

/** Fills each device's survey, and returns the number of lines. */
export function surveyFiles(
  files: ExportFile[],
  surveys: Map<Hex, Survey>,
  onLines?: (count: number) => void,
): Promise<number> {
  const round = (line: DeviceRound, place: Place) => {
    const { device, aggregator, number, block, path } = line;
    const survey = surveys.get(device);
    survey?.note(block);
    survey?.claims.push({
      aggregator,
      number,
      block,
      root: rootIn(line),
      entry: path.entry,
      place,
    });
  };
  return readExports(
    files,
    { batch: ({ device, block }) => surveys.get(device)?.note(block), round },
    onLines,
  );
}
