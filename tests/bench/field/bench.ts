import assert from "node:assert/strict";
import { core, shell } from "../../faults/simulation/core.js";
import { type Habits, Logger, READING_SIZE, SECTOR_SIZE } from "./logger.js";
import { measureTls } from "./tls.js";

/* `make field`: what a battery-powered logger costs in radio and in flash. */

const MINUTE_MS = 60_000;
const DAY_MINUTES = 1440;
const DAY_MS = DAY_MINUTES * MINUTE_MS;
const SECTORS = (4 << 20) / SECTOR_SIZE;
const OVERHEAD_TARGET = 12;

const round = (value: number, digits = 1) => Number(value.toFixed(digits));

/** Takes a reading each minute, and connects after every `between` of them. */
async function log(minutes: number, between: number, flush: boolean) {
  const logger = await new Logger(SECTORS, DAY_MS).start();
  await logger.visit();
  Object.assign(logger.meter, { bytes: 0, packets: 0, connections: 0 });
  for (let minute = 1; minute <= minutes; minute++) {
    logger.elapse(MINUTE_MS);
    assert(logger.record(), "the journal is full");
    if (minute % between === 0) await logger.visit({ flush });
  }
  return logger.meter;
}

const overheadOf = ({ bytes, readings }: Logger["meter"]) => bytes / readings - READING_SIZE;

async function radio() {
  // Eight days hold a whole number of batches and of hours.
  const days = 8;
  const habits = {
    "for each batch of 256": await log(days * DAY_MINUTES, 256, false),
    "hourly, batches of 256": await log(days * DAY_MINUTES, 60, false),
    "hourly, a batch each time": await log(days * DAY_MINUTES, 60, true),
  };
  console.log(`A day at one ${READING_SIZE}-byte reading a minute (MQTT bytes, both ways)`);
  console.table(
    Object.entries(habits).map(([connects, meter]) => ({
      connects,
      bytes: Math.round(meter.bytes / days),
      "added to each reading": round(overheadOf(meter)),
      connections: round(meter.connections / days),
      "wake-ups by Etch's timers": meter.timerWakeUps / days,
    })),
  );

  const month = await log(30 * DAY_MINUTES, 30 * DAY_MINUTES, true);
  const { pending, free } = shell("status")!;
  console.log("Thirty days offline, then one connection (12 s blocks, an instant link: modelled)");
  console.table({
    readings: month.readings,
    "flash used, kB": Math.round((SECTORS * SECTOR_SIZE - Number(free)) / 1024),
    "transactions not yet final": Number(pending),
    "bytes on the link": month.bytes,
    "added to each reading": round(overheadOf(month)),
    "seconds connected": month.connectedMs / 1000,
  });
  return overheadOf(habits["for each batch of 256"]);
}

const mean = (values: number[]) => values.reduce((sum, value) => sum + value) / values.length;

/** Four days of a reading each minute. A wake is told apart by what it had to do. */
async function live(between: number, habits: Habits) {
  const days = 4;
  const logger = await new Logger(SECTORS, DAY_MS, habits).start();
  const wakes: Record<string, Record<string, number>[]> = {};
  logger.record();
  await logger.visit({ flush: true });
  logger.endWake();
  Object.assign(logger.meter, { bytes: 0, packets: 0, connections: 0 });
  for (let minute = 1; minute <= days * DAY_MINUTES; minute++) {
    const [before, { pending }] = [core.wear(), shell("status")!];
    logger.rest(MINUTE_MS);
    assert(logger.record(), "the journal is full");
    let kind = shell("status")!.pending === pending ? "records" : "signs a batch";
    if (minute % between === 0) {
      kind = "uploads";
      await logger.visit({ flush: true });
    }
    logger.endWake();
    const spent = Object.entries(core.wear()).map(([key, count]) => [key, +count! - before[key]]);
    wakes[kind] ??= [];
    wakes[kind]!.push(Object.fromEntries(spent));
  }
  assert(Number(shell("status")!.final) > (days - 2) * DAY_MINUTES, "readings are not final");
  return { ...logger.meter, days, wakes };
}

async function battery() {
  const tls = await measureTls();
  console.log("TLS 1.2 with both certificates, measured on loopback (bytes, both ways)");
  console.table({
    "full handshake and close": tls.full,
    "resumed handshake and close": tls.resumed,
    "added to each MQTT packet": tls.record,
  });

  const [dayRows, wakeRows] = [[], []] as object[][];
  for (const commits of ["direct", "aggregated"]) {
    for (const [uploads, between, sleeps] of [
      ["hourly, RAM kept", 60, false],
      ["hourly, deep sleep", 60, true],
      ["daily, deep sleep", DAY_MINUTES, true],
    ] as const) {
      const life = await live(between, { aggregated: commits === "aggregated", sleeps });
      const { bytes, packets, connections, days, wakes } = life;
      const daily = (count: number, digits = 0) => round(count / days, digits);
      const withTls = (handshake: number) =>
        daily(bytes + packets * tls.record + connections * handshake);
      const all = Object.values(wakes).flat();
      const sum = (key: string) => all.reduce((total, wake) => total + wake[key]!, 0);
      dayRows!.push({
        ...{ commits, uploads, MQTT: daily(bytes), "with TLS": withTls(tls.full) },
        "all resumed": sleeps ? "" : withTls(tls.resumed),
        "flash read, kB": daily(sum("bytesRead") / 1000),
        "key storage writes": daily(sum("vaultWrites"), 1),
      });
      for (const [wake, costs] of between === DAY_MINUTES ? Object.entries(wakes) : []) {
        const of = (key: string) => costs.map((cost) => cost[key]!);
        wakeRows!.push({
          ...{ commits, wake, "bytes read": Math.round(mean(of("bytesRead"))) },
          ...{ "at most": Math.max(...of("bytesRead")), writes: round(mean(of("writes"))) },
        });
      }
    }
  }
  console.log("A day, with a batch at each upload (totals with TLS are modelled from the above)");
  console.table(dayRows);
  console.log("One wake from deep sleep, on a 4 MB journal, with an upload each day");
  console.table(wakeRows);
}

const LAYOUTS = [
  { name: "serial NOR", readingsKb: 4096, pendingKb: 256, cycles: 100_000 },
  { name: "STM32F439", readingsKb: 640, pendingKb: 32, cycles: 10_000 },
];
const YEAR_S = 365.25 * 86_400;

/** Both areas are rings, so their sectors wear evenly. */
function lifeOf(perBatch: number, erasesPerReading: [readings: number, pending: number]) {
  return LAYOUTS.map(({ name, readingsKb, pendingKb, cycles }) => {
    const lasts = (kb: number, erases: number) => (cycles * kb * 1024) / SECTOR_SIZE / erases;
    const readings = Math.min(
      lasts(readingsKb, erasesPerReading[0]),
      lasts(pendingKb, erasesPerReading[1]),
    );
    return {
      flash: name,
      "readings in a batch": perBatch,
      "years at one a second": round(readings / YEAR_S, 2),
      "years at one a minute": round((60 * readings) / YEAR_S),
    };
  });
}

async function wear() {
  const rows = [];
  const lives = [];
  for (const perBatch of [256, 60, 1]) {
    const { readings } = await log(perBatch * (perBatch === 256 ? 600 : 1200), perBatch, true);
    const { writes, readingErases, pendingErases, vaultWrites } = core.wear();
    const per1000 = (count: number) => round((1000 * count) / readings, 2);
    lives.push(...lifeOf(perBatch, [readingErases / readings, pendingErases / readings]));
    rows.push({
      "readings in a batch": perBatch,
      writes: per1000(writes),
      "erases of readings": per1000(readingErases),
      "erases of pending": per1000(pendingErases),
      "secure storage writes": per1000(vaultWrites),
    });
  }
  console.log(`Flash operations for 1,000 readings (${SECTOR_SIZE}-byte sectors)`);
  console.table(rows);
  console.log("Flash life, modelled from those counts");
  console.table(lives);
}

function boot() {
  const rows = [SECTORS, 10 * SECTORS].map((sectors) => {
    const logger = new Logger(sectors, DAY_MS);
    while (logger.record());
    const before = core.wear().bytesRead;
    assert.equal(core.boot(), 0);
    const { readings } = logger.meter;
    assert.equal(Number(shell("status")!.recorded), readings);
    const bytesRead = core.wear().bytesRead - before;
    return { "journal, MB": (sectors * SECTOR_SIZE) >> 20, readings, "bytes read": bytesRead };
  });
  console.log("Booting with a full journal");
  console.table(rows);
}

const overhead = await radio();
await battery();
await wear();
boot();
console.log(`Etch adds ${round(overhead)} bytes to each reading; the target is ${OVERHEAD_TARGET}`);
process.exitCode = Number(overhead > OVERHEAD_TARGET);
