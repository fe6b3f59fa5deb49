import { json, request } from "./api.js";
import { button, byId, el, factList, notice, present, reasonOf } from "./dom.js";
import { count, utc } from "./format.js";

const dialog = byId("proof", HTMLDialogElement);
/** Counts the checks, so that a slow one cannot put its verdict over a later one's. */
let shown = 0;

/** @param {unknown} error */
const cannotCheck = (error) => [notice("", `Cannot check: ${reasonOf(error)}.`)];

/** @param {Blob | string} proof */
async function verdictOn(proof) {
  /** @type {import("../src/transport/http/api.js").Verdict} */
  const verdict = await json("verify", {}, proof);
  if (!verdict.valid) return [notice("bad", `Not valid: ${verdict.reason}.`)];
  return [
    notice(
      "good",
      `Valid: this device committed this as index ${verdict.index} of stream ${verdict.stream}, in a final block.`,
    ),
    factList({
      Device: el("code", {}, verdict.device),
      Label: verdict.label,
      Reading: verdict.summary,
      Committed: `${utc(verdict.time)}, in block ${count(verdict.block)}`,
    }),
    el(
      "small",
      {},
      "The relay checked it against its own node. To trust neither, run etch verify.",
    ),
  ];
}

/**
 * @param {string} title
 * @param {() => Promise<Node[]>} load
 */
async function show(title, load) {
  const turn = ++shown;
  present(dialog, title, notice("", "Checking…"));
  const content = await load().catch(cannotCheck);
  if (dialog.open && shown === turn) present(dialog, title, ...content);
}

/** @param {File} file */
export const checkFile = (file) => show(file.name, () => verdictOn(file));

/** @param {import("../src/evidence/entry.js").Entry} entry */
export function openProof({ device, stream, index }) {
  return show(`Proof of index ${index}`, async () => {
    const text = await (await request(`devices/${device}/proofs/${index}`, { stream })).text();
    const save = button("Download", () => {
      const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
      el("a", { href, download: `proof-${device}-${index}.json` }).click();
      URL.revokeObjectURL(href);
    });
    return [...(await verdictOn(text).catch(cannotCheck)), el("pre", {}, text), save];
  });
}
