// The report's page, for `etch report` and the browser's verifier alike.
import { renderToString } from "preact-render-to-string";
import { plural, printable } from "../../common/units.js";
import { formatReports, verdictOf } from "../audit/report.js";
import type { DeviceContent, ReportContent } from "./content.js";
import { DevicePart, MAX_SERIES } from "./device.js";
import type { Period } from "./figures.js";
import { STYLE } from "./style.js";
import { Terms } from "./terms.js";
import { exactDuration, serialOf, utc, withUnit } from "./wording.js";

const TITLE = "Report of notarised readings";

const VERDICTS = {
  passed: {
    tone: "good",
    name: "Audit passed",
    meaning: "The readings are unaltered, and none that was committed in this scope is missing.",
  },
  failed: {
    tone: "bad",
    name: "Audit failed",
    meaning:
      "The evidence is wrong or incomplete. The figures cover only the readings that were verified, and may miss an excursion.",
  },
  "cannot check": {
    tone: "unsure",
    name: "Cannot check",
    meaning:
      "The evidence was shown neither right nor wrong. The figures cover only the readings that were verified, and may miss an excursion.",
  },
};

/** One time axis for all charts: the window, or where it has no end, that of the samples. */
function spanOf(devices: DeviceContent[]): Period {
  const span = { since: Infinity, until: -Infinity };
  for (const { points } of devices.flatMap(({ series }) => series)) {
    span.since = Math.min(span.since, points[0]?.time ?? Infinity);
    span.until = Math.max(span.until, points.at(-1)?.time ?? -Infinity);
  }
  const { since = span.since, until = span.until } = devices[0]?.audit.scope ?? {};
  return { since, until };
}

/** A passed audit says nothing of the limits, so this stands beside it. */
function Limits({ devices }: { devices: DeviceContent[] }) {
  const limited = devices.filter(({ series }) => series.some(({ limit }) => limit));
  if (limited.length === 0) return null;
  const outside = limited.filter(({ series }) => series.some((each) => each.samplesOutOfRange > 0));
  if (outside.length > 0) {
    return (
      <div class="verdict bad">
        <strong>Out of range</strong>
        {`${outside.length} of ${plural(devices.length, "device")} had samples outside the limits.`}
      </div>
    );
  }
  const isWhole =
    limited.length === devices.length &&
    devices.every(
      ({ audit, series }) =>
        audit.passed &&
        !audit.counts.hole &&
        !series.some((each) => each.limit && each.absentFrom > 0),
    );
  return (
    <div class={`verdict ${isWhole ? "good" : "unsure"}`}>
      <strong>{isWhole ? "In range" : "In range, as far as is known"}</strong>
      No verified sample is outside its limits.
    </div>
  );
}

function Summary({ devices }: { devices: DeviceContent[] }) {
  const rows = devices.flatMap(({ audit, series }) => {
    const limited = series.filter(({ limit }) => limit);
    const shown = (limited.length > 0 ? limited : series).slice(0, MAX_SERIES);
    return (shown.length > 0 ? shown : [undefined]).map((each, i) => (
      <tr key={`${audit.device} ${i}`}>
        <td>{i === 0 && (serialOf(audit) || <code>{`${audit.device.slice(0, 10)}…`}</code>)}</td>
        <td class={VERDICTS[audit.verdict].tone}>
          {i === 0 &&
            `${audit.verdict}${audit.counts.hole ? `, ${plural(audit.counts.hole, "hole")}` : ""}`}
        </td>
        <td>{each && printable(each.name)}</td>
        <td>{each && withUnit(`${each.minimum} to ${each.maximum}`, each.unit)}</td>
        <td class={each?.samplesOutOfRange ? "bad" : undefined}>
          {each?.limit &&
            (each.samplesOutOfRange > 0
              ? `${exactDuration(each.msOutOfRange)}, ${plural(each.samplesOutOfRange, "sample")}`
              : "never")}
        </td>
      </tr>
    ));
  });
  return (
    <table class="summary">
      <thead>
        <tr>
          <th>Device</th>
          <th>Audit</th>
          <th>Series</th>
          <th>Values</th>
          <th>Out of range</th>
        </tr>
      </thead>
      <tbody>{rows}</tbody>
    </table>
  );
}

export function Report({ content }: { content: ReportContent }) {
  const { title, chainId, contracts, devices, warnings } = content;
  const audits = devices.map(({ audit }) => audit);
  const { tone, name, meaning } = VERDICTS[verdictOf(audits)];
  const span = spanOf(devices);
  const isWindow = audits.some(({ scope }) => (scope.since ?? scope.until) !== undefined);
  const period =
    Number.isFinite(span.until - span.since) && `${utc(span.since)} to ${utc(span.until)}`;
  return (
    <article class="report">
      <h1>{printable(title ?? TITLE)}</h1>
      <p class="period">{`${period ? `${isWindow ? "" : "Samples from "}${period}. ` : ""}All times are UTC.`}</p>
      <div class="verdicts">
        <div class={`verdict ${tone}`}>
          <strong>{name}</strong>
          {meaning}
        </div>
        <Limits devices={devices} />
      </div>
      {warnings.map((warning) => (
        <p key={warning} class="verdict unsure">
          {printable(warning)}
        </p>
      ))}
      <p class="caution">
        <b>A report that you received from someone else proves nothing until you check it.</b>{" "}
        Anyone can edit a page. Ask for the export, and check it with <code>etch report</code> or
        Etch's browser verifier, naming a node and an owner that you trust. No check can show that a
        sensor told the truth.
      </p>
      <Summary devices={devices} />
      <Terms
        kind="terms"
        terms={{
          "Verdict and scope": (
            <span class="scope">{formatReports(audits).split("\n").at(-1)}</span>
          ),
          Chain: `${chainId}`,
          Contract: <code>{contracts.join(", ")}</code>,
          Owner: audits[0]?.owner ? (
            <code>{audits[0].owner}</code>
          ) : (
            "None was named, so nothing shows whose devices these are"
          ),
        }}
      />
      {devices.map((device) => (
        <DevicePart key={device.audit.device} device={device} span={span} />
      ))}
    </article>
  );
}

/** A whole page, which loads nothing and runs nothing. */
export function renderReport(content: ReportContent): string {
  const head = (
    <head>
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <meta
        http-equiv="content-security-policy"
        content="default-src 'none'; style-src 'unsafe-inline'"
      />
      <title>{printable(content.title ?? TITLE)}</title>
    </head>
  );
  const start = renderToString(head).replace(
    /<\/head>$/,
    `<style>body{margin:0}${STYLE}</style></head>`,
  );
  return `<!doctype html><html lang="en" data-etch="report">${start}<body>${renderToString(<Report content={content} />)}</body></html>\n`;
}
