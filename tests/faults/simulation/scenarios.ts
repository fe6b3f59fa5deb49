import {
  clockDigest,
  type Downlink,
  encodeDownlink,
  finalDigest,
} from "../../../relay/src/protocol/downlink.js";
import { decodeUplink } from "../../../relay/src/protocol/uplink.js";
import { PacketLink } from "./packets.js";
import {
  AGGREGATORS,
  CHAIN_ID,
  NOTARY,
  RELAY_KEY,
  RICH,
  STRANGER_KEY,
  USUAL_BASE_FEE,
} from "./terms.js";
import type { World } from "./world.js";

/* What can happen in one step of a schedule. */

export type Action = (world: World) => unknown;
type Actions = Record<string, Action>;

const DAY_MS = 86_400_000;

export const ORDINARY: Actions = {
  record({ device, random }) {
    for (let left = random.between(1, 5); left > 0; left--) device.record(random.between(0, 90));
    if (random.chance(0.6)) device.flush();
  },
  call: ({ device, random }) => random.chance(0.4) && device.send(random.pick([0, 0, 1200])),
  exchange: (world) => world.exchange(),
  turn: (world) => world.turn(),
  async recordAndTurn(world) {
    ORDINARY.record!(world);
    await world.turn();
  },
};

/** Added to the faults of a schedule that switches. */
export const SWITCHES: Actions = {
  switchKind: (world) =>
    world.deliver(world.owner.update(world.random.pick([undefined, undefined, ...AGGREGATORS]))),
  closeTerm: ({ owner, random }) => random.chance(0.3) && owner.closeTerm(),
};

const power: Actions = {
  cutPower: ({ device, random }) => device.cutPowerIn(random.between(1, 12)),
  reset: ({ device }) => device.boot(),
};

const link: Actions = {
  upsetLink({ up, down, random }) {
    up.trouble = random.pick([0, 0.15, 0.4]);
    down.trouble = random.pick([0, 0.15, 0.4]);
  },
  toggleLink: ({ device, random }) => device.setOnline(random.chance(0.7)),
  repeatOldUplink: ({ up, random }) => up.history.length > 0 && up.put(random.pick(up.history)),
};

const crashes: Actions = {
  crashRelay: ({ relays, random }) => relays.crashIn(random.between(1, 60)),
  stopNode(world) {
    world.nodeDownUntil = world.now + world.random.between(1, 60_000);
  },
};

const reorgs: Actions = {
  reorganise: ({ chain }) => chain.reorganise(),
  reorganiseUnderRelay(world) {
    world.interference = () => world.chain.reorganise();
  },
  mineRogue: ({ chain }) => chain.mine(Infinity, true),
};

const fees: Actions = {
  moveFees({ chain, random }) {
    chain.baseFee = USUAL_BASE_FEE * random.pick([1n, 3n, 10n, 50n, 1000n]);
  },
  wait: (world) => world.elapse(70_000),
};

const failures: Actions = {
  dropPool: ({ chain }) => chain.pool.clear(),
  revert({ chain, random }) {
    chain.reverts = random.pick([1, 1, 2, 12]);
  },
};

const funds: Actions = {
  moveFunds({ chain, random }) {
    chain.nextBalance = random.pick([0n, 0n, 8_000_000n, RICH]);
  },
};

const fullJournal: Actions = {
  fillJournal({ device, random }) {
    const size = random.between(300, 500);
    while (device.record(size));
  },
};

const longWaits: Actions = {
  stayOffline(world) {
    world.device.setOnline(false);
    ORDINARY.record!(world);
    world.elapse(world.random.between(7, 40) * DAY_MS);
    world.device.setOnline(true);
  },
  /* Milliseconds in 32 bits wrap after 49.7 days, and signed ones after half that. */
  nearClockWrap({ device, random }) {
    device.boot();
    device.elapse(2 ** random.pick([31, 32]) - random.between(1, 30_000));
  },
};

const hostedNode: Actions = {
  upsetProvider({ provider: { chances }, random }) {
    for (const fault of Object.keys(chances) as (keyof typeof chances)[]) {
      chances[fault] = random.pick(/errors|rate/.test(fault) ? [0, 0, 0.05, 0.2] : [0, 0.3, 0.7]);
    }
  },
  prune({ provider, random }) {
    provider.keeps = { state: random.pick([3, 8, Infinity]), index: Infinity };
    provider.hasBlockReceipts = random.chance(0.5);
    // A node with neither could give no old receipt at all.
    if (provider.hasBlockReceipts) provider.keeps.index = random.pick([2, Infinity]);
  },
  /** Transactions are mined, and long final, before the relay looks again. */
  async mineUnseen(world) {
    await world.exchange();
    await world.drive();
    for (let left = world.random.between(4, 12); left > 0; left--) {
      world.chain.mine();
      world.elapse(12_000);
    }
    world.chain.finalise(0);
  },
};

const clockSteps: Actions = {
  stepClock(world) {
    const { random, oracle, clockError } = world;
    world.clockError =
      random.pick([-1, -1, 0, 1]) * random.pick([3_600_000, 30 * DAY_MS, 365 * DAY_MS]);
    oracle.gainedMs.relay += Math.max(0, world.clockError - clockError);
  },
};

const restores: Actions = {
  async backUpOrRestore(world) {
    if (!world.backup || world.random.chance(0.3)) {
      world.backup = world.relays.backUp();
      return;
    }
    world.oracle.noteRestore();
    await world.relays.restore(world.backup);
  },
};

const erasures: Actions = {
  eraseJournal({ device, oracle, random }) {
    if (!random.chance(0.5)) return;
    oracle.noteErasure();
    device.eraseJournal();
  },
};

const damage: Actions = {
  damageReading: ({ device }) => device.damageReading(),
  damageLedger: ({ device }) => device.damageLedger(),
};

const tell = (world: World, message: Downlink) => world.deliver(encodeDownlink(message));

function absurdPrice({ random }: World) {
  const fee = random.pick([0n, 1n, 5000n, 2n ** 100n]);
  return {
    fee,
    tip: random.pick([0n, fee]),
    gas: random.pick([1n, 30_000n, 5_000_000n, 2n ** 40n]),
  };
}

/* Someone who can read and write the device's topics, but lacks the relay's key. */
const lies: Actions = {
  hintAbsurdly(world) {
    const { random, device } = world;
    device.setOnline(true);
    const poll = decodeUplink(device.talk().messages[0] ?? Buffer.of(0xc1, 0x7f));
    if (poll?.type !== "poll") return;
    const count = () => random.pick([0, poll.next, poll.next, poll.next + 1, 2 ** 40]);
    const standing = { stored: count(), included: count(), resume: random.between(0, 3), hold: 0 };
    const transactionType = random.pick([0, 2]);
    tell(world, {
      type: "progress",
      tag: poll.tag,
      transactionType,
      signed: poll.aggregator
        ? { storedIndex: random.pick([0, poll.end, 2 ** 40]), resumeLeaves: standing.resume }
        : undefined,
      ...standing,
      ...absurdPrice(world),
    });
  },
  demandSignatures(world) {
    for (let left = world.random.pick([1, 30]); left > 0; left--) {
      const nonce = world.chain.head.nonce + world.random.between(0, 2);
      tell(world, { type: "resign", nonce, ...absurdPrice(world) });
    }
  },
  forgeFinal(world) {
    const { stream, freed, status, address } = world.device;
    const range = { first: freed, end: Number(status.next_index), nonce: Number(status.nonce) };
    const body = { chainId: CHAIN_ID, contract: NOTARY, stream, ...range, outcomes: [] };
    tell(world, { type: "final", body, signature: STRANGER_KEY.sign(finalDigest(address, body)) });
  },
  replay(world) {
    const { down, random } = world;
    for (let left = Math.min(down.history.length, 5); left > 0; left--) {
      world.deliver(random.pick(down.history));
    }
  },
};

const smallLinks: Actions = {
  /** Seldom, as packets cost the simulation more than messages do. */
  changeLink(world) {
    if (!world.packets && !world.random.chance(0.2)) return;
    world.packets = new PacketLink(world.random);
    world.device.setOnline(true);
  },
  repeatOldPackets({ up, down, random }) {
    const wire = random.pick([up, down]);
    const from = random.between(0, wire.history.length);
    for (const packet of wire.history.slice(from, from + 12)) wire.put(packet);
  },
};

function sleep(world: World, ms: number) {
  const { device, random } = world;
  device.rtcLeadMs ??= random.pick([0, world.now - device.runningMs]);
  world.now += ms;
  device.sleep(ms);
}

/** The relay's own key signs ever later times. */
function signFalseTimes(world: World) {
  const { device, oracle, chain } = world;
  for (let left = 2; left > 0; left--) {
    device.setOnline(true);
    const poll = decodeUplink(device.talk().messages[0] ?? Buffer.of(0xc1, 0x7f));
    if (poll?.type !== "poll" || !poll.challenge) return;
    oracle.gainedMs.relay += 30 * DAY_MS;
    const timeMs = world.now + oracle.gainedMs.relay;
    const signature = RELAY_KEY.sign(clockDigest(device.address, poll.challenge, timeMs));
    const block = { blockNumber: chain.head.number, blockHash: chain.head.hash };
    tell(world, { type: "clock", tag: poll.tag, timeMs, ...block, signature });
  }
}

const deepSleep: Actions = {
  sleepBetweenReadings(world) {
    const { device, random } = world;
    device.setOnline(false);
    for (let left = random.between(1, 4); left > 0; left--) {
      sleep(world, random.pick([500, 60_000, 600_000]));
      device.record(random.between(0, 90));
    }
    device.setOnline(true);
  },
  /** One of the two clocks lies, while fees are high enough to use up the budget. */
  async spendUnderFalseClock(world) {
    const { device, oracle, chain, random } = world;
    const { gainedMs } = oracle;
    const rtcLies = gainedMs.rtc > 0 || (gainedMs.relay === 0 && random.chance(0.5));
    chain.baseFee = 90n * USUAL_BASE_FEE;
    for (let left = 2; left > 0; left--) {
      if (rtcLies && device.rtcLeadMs !== undefined) {
        const lead = random.pick([0, device.rtcLeadMs + DAY_MS, device.rtcLeadMs + DAY_MS]);
        gainedMs.rtc += Math.max(0, lead - device.rtcLeadMs);
        device.rtcLeadMs = lead;
      }
      sleep(world, 1000);
      if (!rtcLies && !world.packets) signFalseTimes(world);
      device.record(0);
      device.flush();
      await world.turn();
    }
  },
};

const recoverable = {
  ...power,
  ...link,
  ...crashes,
  ...reorgs,
  ...fees,
  ...failures,
  ...funds,
  ...fullJournal,
  ...longWaits,
  ...hostedNode,
  ...clockSteps,
  ...smallLinks,
  ...deepSleep,
};

export const SCENARIOS: Record<string, Actions> = {
  "power cuts": power,
  "lossy link": link,
  "relay crashes": crashes,
  reorgs,
  "fee spikes": fees,
  "drops and reverts": failures,
  "empty account": funds,
  "full journal": fullJournal,
  "weeks offline, clock wrap": longWaits,
  "damaged flash": { ...damage, ...link, ...failures, reset: power.reset! },
  "dishonest relay": { ...lies, reset: power.reset! },
  "restored relay": { ...restores, ...fees, ...reorgs },
  "erased journal": { ...erasures, ...fees, ...link },
  "hosted node": hostedNode,
  "hosted node, with reorgs and restores": { ...hostedNode, ...reorgs, ...failures, ...restores },
  "clock steps": { ...clockSteps, ...failures, ...crashes },
  "small link": { ...link, ...power, ...crashes, ...smallLinks },
  "deep sleep": { ...deepSleep, ...power, damageLedger: damage.damageLedger! },
  mixed: recoverable,
  "mixed, with restores and erasures": { ...recoverable, ...restores, ...erasures },
};
