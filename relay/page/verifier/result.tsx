import { verdictOf } from "../../src/evidence/index.js";
import { describeRecord } from "../../src/evidence/owner-records.js";
import type { ReportContent } from "../../src/evidence/report/content.js";
import { Report, renderReport } from "../../src/evidence/report/report.js";
import { download } from "../common/files.js";
import { sentence } from "../common/format.js";
import { Facts, Notice, ProofFacts } from "../common/parts.js";
import type { Outcome } from "./check.js";

export function ProofResult({ proof: verdict, owner }: Extract<Outcome, { proof: unknown }>) {
  if (!verdict.valid) return <Notice tone="bad">{sentence(`not valid: ${verdict.reason}`)}</Notice>;
  const { proof, block, time, records, finalBlock } = verdict;
  return (
    <div class="card">
      <Notice tone="good">Valid: the device committed this, in a final block.</Notice>
      <ProofFacts entry={proof.entry} block={block} time={time} />
      <Facts
        facts={{
          Owner: owner ? `${owner} stands behind it, as of block ${finalBlock}` : "None was named",
          "Owner's records":
            records.length > 0 &&
            records.map((record) => <div key={record.id}>{describeRecord(record)}</div>),
        }}
      />
      <small>A proof shows one reading. Only an export can show that none is missing.</small>
    </div>
  );
}

export function ReportResult({
  report,
  onExportEnd,
}: {
  report: ReportContent;
  onExportEnd(): void;
}) {
  const audits = report.devices.map(({ audit }) => audit);
  const endsEarly = audits.some(
    ({ scope, exportEnd = Infinity }) => scope.endedBy === "chain" && exportEnd < scope.toBlock,
  );
  return (
    <>
      <div class="actions">
        <p class="muted">This browser made the report below, from your files and your node.</p>
        <button
          type="button"
          onClick={() => download("report.html", renderReport(report), "text/html")}
        >
          Save the report
        </button>
        <button type="button" onClick={() => print()}>
          Print
        </button>
      </div>
      {endsEarly && verdictOf(audits) !== "passed" && (
        <div class="actions notice unsure">
          <p>The export says that it ends at an earlier block than the chain does.</p>
          <button type="button" onClick={onExportEnd}>
            Check only that far
          </button>
        </div>
      )}
      <Report content={report} />
    </>
  );
}
