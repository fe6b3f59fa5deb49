import { json } from "./api.js";
import { button, byId, el, factList, fill, notice, present, reasonOf } from "./dom.js";
import { badge, count, ether, utc } from "./format.js";
import { openProof } from "./proof.js";

const PAGE_SIZE = 25;
const dialog = byId("device", HTMLDialogElement);

/** @param {import("../src/transport/http/readings.js").ReadingPage["entries"][number]} entry */
function readingRow(entry) {
  const { index, time, uptimeMs = 0, kind, summary } = entry;
  return el(
    "tr",
    {},
    el("td", { className: "number" }, `${index}`),
    el("td", { className: "nowrap" }, time ? utc(time) : `${count(uptimeMs / 1000)} s after boot`),
    el(
      "td",
      { className: "value" },
      kind !== "reading" && el("span", { className: "badge" }, kind),
      ` ${summary}`,
    ),
    el(
      "td",
      { className: "nowrap" },
      button("Proof", () => openProof(entry), { className: "link" }),
    ),
  );
}

/**
 * @param {HTMLElement} area
 * @param {string} address
 * @param {string} stream
 * @param {number | "last"} from
 */
async function showReadings(area, address, stream, from) {
  /** @param {number} start */
  const go = (start) => () => showReadings(area, address, stream, start);
  try {
    /** @type {import("../src/transport/http/readings.js").ReadingPage} */
    const { entries, next } = await json(`devices/${address}/readings`, {
      stream,
      from,
      limit: PAGE_SIZE,
    });
    const first = entries[0]?.index;
    if (first === undefined) throw new Error("The database has no final readings here.");
    const older = button("Older", go(Math.max(0, first - PAGE_SIZE)), { disabled: first === 0 });
    const newer = button("Newer", go(next ?? 0), { disabled: next === null });
    const rows = entries.reverse().map(readingRow);
    fill(
      area,
      el("table", {}, el("tbody", {}, ...rows)),
      el("div", { className: "pager" }, newer, older),
    );
  } catch (error) {
    fill(area, notice("bad", reasonOf(error)));
  }
}

/** @param {import("../src/store/fleet.js").DeviceDetail} device */
function readings({ address, streams }) {
  if (streams.length === 0) return [notice("", "None of its readings has reached the chain.")];
  const area = el("div", {});
  const load = () => void showReadings(area, address, choice.value, "last");
  const options = streams
    .toReversed()
    .map((stream) => el("option", { value: stream }, `Stream ${stream}`));
  const choice = el("select", { onchange: load, ariaLabel: "Stream" }, ...options);
  load();
  return [el("div", { className: "heading" }, el("h3", {}, "Final readings"), choice), area];
}

/** @param {string} address */
export async function openDevice(address) {
  try {
    /** @type {import("../src/store/fleet.js").DeviceDetail} */
    const device = await json(`devices/${address}`);
    const { problem, advice, refusal, policyVersion, queuedPolicyVersion: queued } = device;
    const facts = factList({
      Address: el("code", {}, address),
      State: badge(device),
      "Last contact": device.lastContact ? utc(device.lastContact) : "never",
      Backlog: count(device.backlog),
      "Balance, ETH": ether(device.balance),
      Nonce: `${device.nonce}, with ${device.waiting} waiting for a block`,
      Owner: device.owner && el("code", {}, device.owner),
      Policy:
        policyVersion > 0 && `Version ${policyVersion}${queued ? `; ${queued} is queued` : ""}`,
      "Last refusal": refusal && `${utc(refusal.at)}: ${refusal.text}`,
      Holes: device.holes
        .map(({ first, last, kind }) => `${first} to ${last} (${kind})`)
        .join(", "),
    });
    present(
      dialog,
      device.label || address,
      problem && notice("bad", `${problem} ${advice}`),
      facts,
      ...readings(device),
    );
  } catch (error) {
    present(dialog, address, notice("bad", reasonOf(error)));
  }
}
