import { json, rememberToken, Unauthorised } from "./api.js";
import { byId, reasonOf } from "./dom.js";
import { PAGE_SIZE, renderFleet } from "./fleet.js";
import { checkFile } from "./proof.js";

const REFRESH_MS = 5000;
const TYPING_PAUSE_MS = 150;

const alert = byId("alert", HTMLElement);
const signIn = byId("sign-in", HTMLFormElement);
const search = byId("search", HTMLInputElement);
const period = byId("period", HTMLSelectElement);
const proofFile = byId("proof-file", HTMLInputElement);

/** @type {import("./fleet.js").View} */
const view = { search: search.value, status: "", offset: 0, minutes: Number(period.value) };
let timer = 0;
let latest = 0;

/** @param {string} text */
function warn(text) {
  alert.textContent = text;
  alert.hidden = !text;
}

/** @param {boolean} admitted */
function admit(admitted) {
  byId("fleet", HTMLElement).hidden = !admitted;
  signIn.hidden = admitted;
}

/**
 * @param {Partial<typeof view>} change
 * @param {number} delay
 */
function navigate(change = {}, delay = 0) {
  Object.assign(view, change);
  const turn = ++latest;
  clearTimeout(timer);
  timer = window.setTimeout(() => document.hidden || refresh(turn), delay);
}

/** @param {number} turn An answer is dropped if the user has asked for something else since. */
async function refresh(turn) {
  const { minutes, ...query } = view;
  try {
    /** @type {[import("./fleet.js").Fleet, import("../src/store/fleet.js").DevicePage]} */
    const [fleet, page] = await Promise.all([
      json("fleet", { minutes }),
      json("devices", { ...query, limit: PAGE_SIZE }),
    ]);
    if (turn !== latest) return;
    admit(true);
    renderFleet(fleet, page, view, navigate);
    warn(fleet.chain?.fault ? `The relay cannot follow the chain: ${fleet.chain.fault}` : "");
  } catch (error) {
    if (turn !== latest) return;
    if (error instanceof Unauthorised) {
      admit(false);
      return warn(error.message);
    }
    warn(`The relay does not answer, so this page is out of date: ${reasonOf(error)}`);
  }
  navigate({}, REFRESH_MS);
}

search.oninput = () => navigate({ search: search.value.trim(), offset: 0 }, TYPING_PAUSE_MS);
period.onchange = () => navigate({ minutes: Number(period.value) });
document.onvisibilitychange = () => navigate();
signIn.onsubmit = (event) => {
  event.preventDefault();
  rememberToken(byId("token", HTMLInputElement).value.trim());
  navigate();
};

byId("choose-proof", HTMLButtonElement).onclick = () => proofFile.click();
proofFile.onchange = () => {
  const file = proofFile.files?.[0];
  if (file) checkFile(file);
  proofFile.value = "";
};
document.ondragover = (event) => {
  event.preventDefault();
  document.documentElement.classList.add("dropping");
};
document.ondragleave = () => document.documentElement.classList.remove("dropping");
document.ondrop = (event) => {
  event.preventDefault();
  document.documentElement.classList.remove("dropping");
  const file = event.dataTransfer?.files[0];
  if (file) checkFile(file);
};

navigate();
