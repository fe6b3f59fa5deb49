// A report's section for one device.
import { plural, printable } from "../../common/units.js";
import type { AuditReport } from "../audit/audit.js";
import { formatReport } from "../audit/report.js";
import { Chart } from "./chart.js";
import type { DeviceContent, Series } from "./content.js";
import { lengthOf, type Period } from "./figures.js";
import { describeRange } from "./limits.js";
import { Terms } from "./terms.js";
import { exactDuration, instrumentsOf, serialOf, utc, withUnit } from "./wording.js";

export const MAX_SERIES = 12;
const MAX_EXCURSIONS = 20;

const lines = (texts: string[]) =>
  texts.length > 0 && [...new Set(texts)].map((text) => <div key={text}>{printable(text)}</div>);

function calibrationsOf(audit: AuditReport): string[] {
  if (!audit.owner) return ["Not checked, as no owner was named"];
  const said = instrumentsOf(audit).map(({ calibration, from, until, madeAt, late }) =>
    [
      calibration ?? "None stated",
      from && `from ${utc(Date.parse(from))}`,
      until && `until ${utc(Date.parse(until))}`,
      `recorded ${utc(madeAt)}${late ? ", AFTER readings that it bears on" : ""}`,
    ]
      .filter(Boolean)
      .join(", "),
  );
  return said.length > 0 ? said : ["The owner has no record of this device"];
}

const firmwareOf = ({ streams }: AuditReport): string[] =>
  streams
    .flatMap(({ firmware }) => firmware)
    .map(({ version, hash, readings }) => {
      const name =
        [version, hash && `hash ${hash.slice(0, 18)}…`].filter(Boolean).join(", ") ||
        "Does not name itself";
      return `${name} (${plural(readings, "reading")})`;
    });

function Excursions({ series: { excursions, unit } }: { series: Series }) {
  if (excursions.length === 0) return null;
  const more = excursions.length - MAX_EXCURSIONS;
  return (
    <table>
      <thead>
        <tr>
          <th>Excursion from</th>
          <th>Until</th>
          <th>Length</th>
          <th>Peak</th>
        </tr>
      </thead>
      <tbody>
        {excursions
          .slice(0, MAX_EXCURSIONS)
          .map(({ since, until, peak, hasOpenStart, hasOpenEnd }, i) => (
            <tr key={i}>
              <td>{`${utc(since)}${hasOpenStart ? " or earlier" : ""}`}</td>
              <td>{`${utc(until)}${hasOpenEnd ? " or later" : ""}`}</td>
              <td>{`${hasOpenStart || hasOpenEnd ? "at least " : ""}${exactDuration(until - since)}`}</td>
              <td>{withUnit(peak, unit)}</td>
            </tr>
          ))}
        {more > 0 && (
          <tr>
            <td colSpan={4}>{`and ${more} more, which the figures and the chart include`}</td>
          </tr>
        )}
      </tbody>
    </table>
  );
}

function SeriesPart({ series, span }: { series: Series; span: Period }) {
  const { name, unit, limit, count, points, gaps, samplesOutOfRange: outside } = series;
  const undated = count - points.length;
  return (
    <div class="series">
      <figure>
        <figcaption>
          <h3>{printable(name)}</h3>
          {limit && (
            <span class="key limit">{`Limit: ${withUnit(describeRange(limit), unit)}`}</span>
          )}
          {limit && <span class="key excursion">Out of range</span>}
          <span class="key gap">No readings</span>
        </figcaption>
        <Chart series={series} span={span} />
        <Terms
          kind="figures"
          terms={{
            Samples: `${count}${undated > 0 ? `, ${undated} with no time` : ""}`,
            Minimum: withUnit(series.minimum, unit),
            Maximum: withUnit(series.maximum, unit),
            "Samples out of range": limit && `${outside}`,
            "Time out of range": limit && exactDuration(series.msOutOfRange),
            "Time in gaps": gaps.length > 0 && exactDuration(lengthOf(gaps)),
            "Readings without it": series.absentFrom > 0 && `${series.absentFrom}`,
          }}
        />
      </figure>
      <Excursions series={series} />
    </div>
  );
}

export function DevicePart({ device, span }: { device: DeviceContent; span: Period }) {
  const { audit, series, withoutSamples } = device;
  const serial = serialOf(audit);
  const listedHoles = audit.findings.filter(({ kind }) => kind === "hole").length;
  const unlistedHoles = (audit.counts.hole ?? 0) - listedHoles;
  const notes = [
    withoutSamples > 0 &&
      `The figures leave out ${plural(withoutSamples, "reading")} in which no number was found.`,
    series.length > MAX_SERIES && `${series.length - MAX_SERIES} more series are not shown.`,
    unlistedHoles > 0 &&
      `The figures take no account of the last ${plural(unlistedHoles, "hole")}.`,
  ].filter((note) => note !== false);
  return (
    <section>
      <h2>{serial || `Device ${audit.device}`}</h2>
      <Terms
        kind="terms"
        terms={{
          Address: <code>{audit.device}</code>,
          Serial: serial,
          Calibration: lines(calibrationsOf(audit)),
          Firmware: lines(firmwareOf(audit)),
          Note: lines(notes),
        }}
      />
      {series.slice(0, MAX_SERIES).map((each) => (
        <SeriesPart key={`${each.unit} ${each.name}`} series={each} span={span} />
      ))}
      <h3>What the audit found</h3>
      <pre>{formatReport(audit)}</pre>
    </section>
  );
}
