// The overview: tiles, charts, filters and one page of devices.
import { charts } from "./charts.js";
import { openDevice } from "./device.js";
import { button, byId, el, fill } from "./dom.js";
import { ago, badge, count, ether } from "./format.js";

/** @typedef {import("../src/store/fleet.js").FleetView} Fleet */
/** @typedef {{ search: string, status: string, offset: number, minutes: number }} View */
/** @typedef {(change: Partial<View>) => void} Navigate */

export const PAGE_SIZE = 50;

/** @param {Fleet["statuses"]} statuses */
const total = (statuses) => statuses.reduce((sum, each) => sum + each.count, 0);

/** @param {Fleet} fleet */
const stuck = ({ statuses }) => statuses.filter(({ isStuck }) => isStuck);

/** @param {Fleet} fleet */
function tiles(fleet) {
  const { statuses, backlog, samples } = fleet;
  const attention = total(stuck(fleet));
  /** @type {[string, number, string?][]} */
  const figures = [
    ["Devices", total(statuses)],
    ["Working", total(statuses.filter(({ status }) => status === "ok")), "good"],
    ["Need attention", attention, attention > 0 ? "bad" : ""],
    ["Backlog on devices", backlog],
    ["Made final in this period", samples.reduce((sum, { readings }) => sum + readings, 0)],
  ];
  return figures.map(([name, value, tone = ""]) =>
    el("div", { className: `card ${tone}` }, el("dt", {}, name), el("dd", {}, count(value))),
  );
}

/**
 * @param {Fleet} fleet
 * @param {View} view
 * @param {Navigate} navigate
 */
function filters(fleet, view, navigate) {
  const all = { status: "", count: total(fleet.statuses), isStuck: false };
  const others = fleet.statuses.filter(({ isStuck }) => !isStuck);
  return [all, ...stuck(fleet), ...others].map(({ status, count: size, isStuck }) =>
    button(`${status || "all"} ${count(size)}`, () => navigate({ status, offset: 0 }), {
      id: `filter-${status.replace(" ", "-")}`,
      className: isStuck ? "bad" : "",
      ariaPressed: `${view.status === status}`,
    }),
  );
}

/**
 * @param {import("../src/store/fleet.js").DeviceView} device
 * @param {number} now
 */
function deviceRow(device, now) {
  const { address, label, problem, advice } = device;
  const short = `${address.slice(0, 10)}…${address.slice(-6)}`;
  const name = button(label || short, () => openDevice(address), {
    id: address,
    className: "link",
    title: address,
  });
  return el(
    "tr",
    {},
    el("td", {}, name, label && el("small", {}, el("code", {}, short))),
    el("td", {}, badge(device)),
    el("td", { className: "nowrap" }, ago(device.lastContact, now)),
    el("td", { className: "number" }, count(device.backlog)),
    el("td", { className: "number" }, ether(device.balance)),
    el("td", {}, problem, advice && el("small", {}, advice)),
  );
}

/**
 * @param {import("../src/store/fleet.js").DevicePage} page
 * @param {View} view
 * @param {Navigate} navigate
 */
function pager({ total: matches, devices }, { offset, search, status }, navigate) {
  const end = offset + devices.length;
  const none =
    search || status ? "No device matches." : "No devices yet. Enrol one with etch device add.";
  return [
    el(
      "span",
      {},
      devices.length > 0 ? `${count(offset + 1)} to ${count(end)} of ${count(matches)}` : none,
    ),
    button("Previous", () => navigate({ offset: offset - PAGE_SIZE }), {
      id: "previous",
      disabled: offset === 0,
    }),
    button("Next", () => navigate({ offset: offset + PAGE_SIZE }), {
      id: "next",
      disabled: end >= matches,
    }),
  ];
}

/**
 * @param {Fleet} fleet
 * @param {import("../src/store/fleet.js").DevicePage} page
 * @param {View} view
 * @param {Navigate} navigate
 */
export function renderFleet(fleet, page, view, navigate) {
  const { chain, now } = fleet;
  const focused = document.activeElement?.id;
  const parts = {
    chain: [
      chain &&
        `Chain ${chain.id} · block ${count(chain.head)} · final ${count(Math.max(0, chain.final))} · seen ${ago(chain.seenAt, now)}`,
    ],
    tiles: tiles(fleet),
    charts: charts(fleet, view.minutes),
    filters: filters(fleet, view, navigate),
    devices: page.devices.map((device) => deviceRow(device, now)),
    pager: pager(page, view, navigate),
  };
  for (const [id, children] of Object.entries(parts)) fill(byId(id, HTMLElement), ...children);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}
