// One Chromium for a test file. With SCREENSHOTS set to a folder, `photograph` saves pictures there.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";

export const MARKUP = '<img src=x onerror="document.title=1">';
export const [WIDE, PHONE] = [
  { width: 1280, height: 880 },
  { width: 375, height: 720 },
];

const executablePath =
  process.env.CHROMIUM ??
  process.env
    .PATH!.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

// A zone that is not UTC shows up any time that is read or written as local.
export const page = await browser.newPage({
  viewport: WIDE,
  locale: "en-GB",
  timezoneId: "Asia/Tokyo",
});
page.setDefaultTimeout(Number(process.env.PAGE_TIMEOUT_MS ?? 90_000));

export const errors: string[] = [];
export const requested: string[] = [];
page.on("pageerror", (error) => errors.push(error.message));
page.on(
  "console",
  (message) => /Content Security/.test(message.text()) && errors.push(message.text()),
);
page.on("request", (request) => requested.push(request.url()));

export const sees = (text: string | RegExp, within = "body") =>
  page.locator(within).getByText(text).first().waitFor();

export const press = (name: string | RegExp) => page.getByRole("button", { name }).press("Enter");

export async function drop(...texts: string[]) {
  const dataTransfer = await page.evaluateHandle((contents) => {
    const transfer = new DataTransfer();
    for (const content of contents) transfer.items.add(new File([content], "dropped"));
    return transfer;
  }, texts);
  await page.dispatchEvent("body", "drop", { dataTransfer });
}

/** Fills in the verifier's form, and empties the fields that are not named. */
export const fillIn = (values: object) =>
  page.locator("form").evaluate((form, given) => {
    form.reset();
    for (const [name, value] of Object.entries(given)) {
      const input = form.elements[name];
      input[input.type === "checkbox" ? "checked" : "value"] = value ?? "";
    }
    form.dispatchEvent(new Event("input"));
  }, values);

/** From now on, the page keeps each step of its progress bar in `steps`. */
export const watchProgress = () =>
  page.evaluate(`window.steps = []; new MutationObserver(() => {
    const bar = document.querySelector("progress[value]");
    if (bar) steps.push(bar.position);
  }).observe(document.body, { subtree: true, attributes: true })`);

export async function downloaded(button: string) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(button)]);
  return download.path();
}

/** Runs `check` at a phone's size, where nothing may be wider than the screen. */
export async function onPhone(check = async () => {}) {
  await page.setViewportSize(PHONE);
  try {
    await check();
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), PHONE.width);
  } finally {
    await page.setViewportSize(WIDE);
  }
}

export async function photograph(name: string, fullPage = false) {
  if (!process.env.SCREENSHOTS) return;
  const path = join(process.env.SCREENSHOTS, name);
  await page.screenshot({ path: `${path}.png`, fullPage });
  await page.pdf({ path: `${path}.pdf`, format: "A4", pageRanges: "1-3" });
  await page.setViewportSize({ ...PHONE, height: 2200 });
  await page.screenshot({ path: `${path}-phone.png` });
  await page.setViewportSize(WIDE);
}
