import { el, fill } from "./dom.js";
import { compact, duration } from "./format.js";

/** @typedef {import("../src/store/fleet.js").FleetView["samples"][number]} Sample */

/**
 * Each bar is the sum of `value` over its minutes, divided by the sum of `per` or else by those minutes.
 * @typedef {object} Series
 * @property {string} title
 * @property {keyof Sample} value
 * @property {keyof Sample} [per]
 * @property {(value: number) => string} format
 */

/** @type {Series[]} */
const SERIES = [
  { title: "Readings made final, a minute", value: "readings", format: compact },
  { title: "Mean time to stored", value: "stored_ms", per: "stored", format: duration },
  { title: "Mean time to final", value: "final_ms", per: "finalised", format: duration },
  {
    title: "Spend, ETH an hour",
    value: "spent_gwei",
    format: (gwei) => compact((gwei * 60) / 1e9),
  },
];

const BARS = 60;
const MINUTE = 60_000;
const [LEFT, WIDTH, HEIGHT] = [48, 280, 76];

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {import("./dom.js").Child[]} children
 */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  return fill(element, ...children);
}

/**
 * @param {Series} series
 * @param {Sample[]} samples
 * @param {number} minutes
 */
function measure({ value, per }, samples, minutes) {
  /** @param {keyof Sample} key */
  const sum = (key) => samples.reduce((total, sample) => total + sample[key], 0);
  return sum(value) / ((per ? sum(per) : minutes) || 1);
}

/**
 * @param {Series} series
 * @param {Sample[][]} buckets
 * @param {number} minutes
 */
function chart(series, buckets, minutes) {
  const { title, format } = series;
  const values = buckets.map((samples) => measure(series, samples, minutes / BARS));
  const top = Math.max(...values);
  const step = (WIDTH - LEFT) / BARS;
  const bars = values.map((value, i) => {
    const height = top > 0 ? (HEIGHT * value) / top : 0;
    return svg(
      "rect",
      { x: LEFT + i * step, y: HEIGHT - height, width: step - 1, height },
      svg("title", {}, format(value)),
    );
  });
  const levels = (top > 0 ? [0, 0.5, 1] : [0]).flatMap((part) => {
    const y = HEIGHT * (1 - part);
    const text = part > 0 ? format(top * part) : "0";
    return [
      svg("line", { x1: LEFT, x2: WIDTH, y1: y, y2: y }),
      svg("text", { x: LEFT - 5, y: y + 3, "text-anchor": "end" }, text),
    ];
  });
  const start = svg("text", { x: LEFT, y: HEIGHT + 15 }, `${minutes / 60} h ago`);
  const end = svg("text", { x: WIDTH, y: HEIGHT + 15, "text-anchor": "end" }, "now");
  const overall = format(measure(series, buckets.flat(), minutes));
  return el(
    "figure",
    { className: "card" },
    el("figcaption", {}, title, el("strong", {}, overall)),
    svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT + 17}`, role: "img", "aria-label": title },
      ...levels,
      ...bars,
      start,
      end,
    ),
  );
}

/**
 * @param {import("../src/store/fleet.js").FleetView} fleet
 * @param {number} minutes
 */
export function charts({ samples, now }, minutes) {
  const buckets = Array.from({ length: BARS }, () => /** @type {Sample[]} */ ([]));
  for (const sample of samples) {
    const age = Math.floor(Math.max(0, now - sample.minute) / ((minutes / BARS) * MINUTE));
    buckets[BARS - 1 - age]?.push(sample);
  }
  return SERIES.map((series) => chart(series, buckets, minutes));
}
