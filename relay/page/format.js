import { el } from "./dom.js";

const whole = new Intl.NumberFormat("en");
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];

/** @param {number} value */
export const count = (value) => whole.format(value);

/** @param {number} value */
export const compact = (value) => brief.format(value);

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${compact(ms)} ms`;
  return ms < 120_000 ? `${compact(ms / 1000)} s` : `${compact(ms / 60_000)} min`;
}

/** @param {string | null} wei */
export const ether = (wei) => (wei === null ? "unknown" : (Number(wei) / 1e18).toFixed(6));

/** @param {number | string} time */
export const utc = (time) => `${new Date(time).toISOString().slice(0, -5).replace("T", " ")} UTC`;

/**
 * @param {number | null} time
 * @param {number} now By the relay's clock, since the browser's may differ.
 */
export function ago(time, now) {
  if (!time) return "never";
  const elapsed = Math.max(0, now - time);
  const [unit, size] = UNITS.find(([, ms]) => elapsed >= ms) ?? ["second", 1000];
  return relative.format(-Math.floor(elapsed / size), unit);
}

/** @param {import("../src/store/fleet.js").DeviceView} device */
export function badge({ status, problem }) {
  const tone = problem ? "bad" : status === "ok" ? "good" : "";
  return el("span", { className: `badge ${tone}` }, status);
}
