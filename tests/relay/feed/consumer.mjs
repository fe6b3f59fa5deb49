// A user's program. It appends each page to a file as one line, and so keeps its cursor with its work.
//   node consumer.mjs pull FILE URL...        asks any of these relays
//   node consumer.mjs push FILE PORT SECRET   takes webhooks
import { appendFileSync, readFileSync, truncateSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Webhook } from "standardwebhooks";

const [mode, file, ...rest] = process.argv.slice(2);
const saved = readFileSync(file);
const end = saved.lastIndexOf("\n") + 1;
truncateSync(file, end);
let last = JSON.parse(saved.subarray(saved.lastIndexOf("\n", end - 2) + 1, end).toString() || "{}");

function save(page) {
  appendFileSync(file, `${JSON.stringify(page)}\n`);
  last = page;
}

if (mode === "push") {
  const verifier = new Webhook(rest[1]);
  createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const id = request.headers["webhook-id"];
    const { data } = verifier.verify(body, request.headers);
    if (id !== last.id) save({ ...data, id });
    // Time to be killed between saving a message and saying so.
    setTimeout(() => response.end(), 5);
  }).listen(Number(rest[0]), "127.0.0.1");
}

while (mode === "pull") {
  const relay = rest[Math.floor(Math.random() * rest.length)];
  const page = await fetch(`${relay}/api/feed?after=${last.next ?? ""}`)
    .then((response) => response.json())
    .catch(() => undefined);
  if (page?.error) console.error(page.error);
  if (page?.next && page.next !== last.next) save(page);
  else await sleep(50);
}
