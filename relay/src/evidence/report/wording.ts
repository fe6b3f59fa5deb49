import { DURATION_UNITS, formatTime, printable } from "../../common/units.js";
import type { AuditReport } from "../audit/audit.js";

export const utc = (ms: number): string => formatTime(ms).replace("T", " ").replace("Z", "");

export const withUnit = (value: number | string, unit: string): string =>
  printable(`${value} ${unit === "Cel" ? "°C" : unit}`.trim());

/** Unlike formatDuration, it drops nothing: a figure is rounded only up, to the second. */
export function exactDuration(ms: number): string {
  let rest = Math.ceil(ms / 1000) * 1000;
  const parts = Object.entries(DURATION_UNITS).flatMap(([unit, size]) => {
    const count = Math.floor(rest / size);
    rest %= size;
    return count > 0 ? `${count} ${unit}` : [];
  });
  return parts.join(" ") || "0 s";
}

/** The owner's records of the instrument that no later record voids. */
export const instrumentsOf = ({ records = [] }: AuditReport) =>
  records.flatMap((record) => (record.type === "instrument" && !record.correctedBy ? record : []));

export const serialOf = (audit: AuditReport): string =>
  printable([...new Set(instrumentsOf(audit).map(({ serial }) => serial))].join(", "));
