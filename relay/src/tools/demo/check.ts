// Checks a device's work as a stranger would: from an export and the chain.

import { join } from "node:path";
import { exportDevice } from "../../admin/export.js";
import { openExports } from "../../common/files.js";
import { replaceFile } from "../../common/output.js";
import { audit, formatReport } from "../../evidence/index.js";
import type { Anchor } from "../../evidence/proof/proof.js";
import type { Hex } from "../../protocol/bytes.js";
import { decodeLeaf, isReading } from "../../protocol/leaves.js";
import { settledBlock } from "../../store/rounds.js";
import type { Session } from "../../store/session.js";
import type { Chain } from "../runners/stack.js";

export interface Checked {
  /** The user's readings that the chain vouches for, by index. None, if the audit failed. */
  readings: Map<number, Buffer>;
  batches: { anchor: Anchor; readings: number }[];
  failure?: string;
}

export const exportPath = (folder: string, device: Hex): string => join(folder, `${device}.jsonl`);

export async function checkDevice(
  chain: Chain & { aggregator?: Hex },
  store: Session,
  device: Hex,
  folder: string,
  toBlock?: "export",
): Promise<Checked> {
  const checked: Checked = { readings: new Map(), batches: [] };
  const selection = { device, ranges: [{}], fromBlock: 0, toBlock: await settledBlock(store) };
  const lines = exportDevice(store, selection, (batch) => {
    const before = checked.readings.size;
    batch.leaves.forEach((leaf, i) => {
      if (isReading(leaf)) checked.readings.set(batch.first + i, decodeLeaf(leaf).payload);
    });
    checked.batches.push({ anchor: batch.anchor, readings: checked.readings.size - before });
  });
  const file = exportPath(folder, device);
  await replaceFile(file, lines);

  const { anvil, chainId, contract, aggregator } = chain;
  const aggregators = aggregator ? [aggregator] : undefined;
  const options = { rpc: anvil.node.rpc, chainId, contracts: [contract], aggregators, device };
  const report = await audit(openExports([file]), { ...options, toBlock });
  return report.passed
    ? checked
    : { readings: new Map(), batches: [], failure: formatReport(report) };
}
