import { PacketLink } from "./packets.js";
import { Random } from "./random.js";
import { ORDINARY, SCENARIOS, SWITCHES } from "./scenarios.js";
import type { Mode } from "./terms.js";
import { World } from "./world.js";

const NAMES = Object.keys(SCENARIOS);
const ORDINARY_STEPS = Object.entries(ORDINARY);

/** Half of all schedules are of the two mixed scenarios, which come last. */
export function scenarioOf(seed: number) {
  const turn = Math.floor(seed / 2);
  return NAMES[seed % 2 === 0 ? turn % (NAMES.length - 2) : NAMES.length - 1 - (turn % 2)]!;
}

const MODES: Mode[] = ["direct", "aggregated", "direct", "switching"];
const SWITCH_STEPS = Object.entries(SWITCHES);

/** It changes once every scenario has had a turn. */
export const modeOf = (seed: number) =>
  MODES[Math.floor(seed / (2 * NAMES.length - 4)) % MODES.length]!;

/** Throws if the promise is broken. */
export async function runSchedule(seed: number, trace?: World["trace"], mode = modeOf(seed)) {
  const random = new Random(seed);
  const scenario = scenarioOf(seed);
  const faults = Object.entries(SCENARIOS[scenario]!);
  const world = new World(random, random.chance(0.15) ? 2 : 1, trace, mode);
  if (scenario === "small link") world.packets = new PacketLink(random);
  await world.relays.start(world.device.address, mode !== "direct" && /restore/.test(scenario));
  try {
    const steps = random.chance(0.02) ? 150 : random.between(8, 24);
    for (let step = 0; step < steps; step++) {
      const usual = random.chance(0.45) ? faults : ORDINARY_STEPS;
      const [name, action] = random.pick(
        mode === "switching" && random.chance(0.2) ? SWITCH_STEPS : usual,
      );
      trace?.(`step ${step}`, name);
      await action(world);
      world.oracle.checkSafety();
    }
    trace?.("healing");
    await world.heal();
    if (/restore|erase/.test(scenario)) await world.windDown();
    if (scenario === "hosted node") world.oracle.checkGas();
    return { readings: world.device.readings.length, pastSaving: world.oracle.checkEnd() };
  } finally {
    for (const table of trace
      ? ["accounts", "transactions", "batches", "holes", "streams", "rounds", "round_queue"]
      : []) {
      trace?.(table, world.relays.select(`select * from ${table}`));
    }
    await world.relays.stop();
  }
}
