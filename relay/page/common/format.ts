const whole = new Intl.NumberFormat("en");
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

const UNITS: [Intl.RelativeTimeFormatUnit, number][] = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];

export const count = (value: number): string => whole.format(value);

export const compact = (value: number): string => brief.format(value);

export function duration(ms: number): string {
  if (ms < 1000) return `${compact(ms)} ms`;
  return ms < 120_000 ? `${compact(ms / 1000)} s` : `${compact(ms / 60_000)} min`;
}

export const ether = (wei: string | null): string =>
  wei === null ? "unknown" : (Number(wei) / 1e18).toFixed(6);

export const utc = (time: number | string): string =>
  `${new Date(time).toISOString().slice(0, -5).replace("T", " ")} UTC`;

export const shortAddress = (address: string): string =>
  `${address.slice(0, 10)}…${address.slice(-6)}`;

/** `now` is by the relay's clock, since the browser's may differ. */
export function ago(time: number | null, now: number): string {
  if (!time) return "never";
  const elapsed = Math.max(0, now - time);
  const [unit, size] = UNITS.find(([, ms]) => elapsed >= ms) ?? ["second", 1000];
  return relative.format(-Math.floor(elapsed / size), unit);
}

/** Messages are written to follow "etch: ", and here they stand alone. */
export const sentence = (text: string): string =>
  text.replace(/^\p{Ll}/u, (letter) => letter.toUpperCase()).replace(/\.?$/, ".");
