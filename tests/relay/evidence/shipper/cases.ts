// From a seed: a history, what a shipper hands over of it, what the auditor asks, and the node.
import type { Rpc } from "../../../../relay/src/eth/rpc.js";
import type { Range } from "../../../../relay/src/evidence/final-batch.js";
import { type Backend, balancer, GENESIS, hashOf, MINUTE } from "./chain.js";
import { AGGREGATORS, DEVICE, type Fact, OWNER, Story, signed } from "./story.js";

const YEAR = 365 * 1440 * MINUTE;

class Dice {
  private rolls = 0;
  constructor(private readonly seed: number) {}
  below = (count: number) => Number(hashOf(`${this.seed} ${this.rolls++}`, 4)) % count;
  oneIn = (count: number) => this.below(count) === 0;
  pick = <T>(items: T[]): T => items[this.below(items.length)]!;
}

export interface Question {
  range: Range;
  fromBlock?: number;
  toBlock?: number | "export";
  since?: number;
  until?: number;
  owner?: string;
  aggregators?: string[];
  failOnHoles: boolean;
}

export interface Case {
  story: Story;
  /** Each file's text. */
  files: string[];
  /** Where the honest export ended. */
  exportEnd: number;
  isTampered: boolean;
  question: Question;
  /** The leaf whose proof is checked too. */
  proved: Fact;
  rpc: Rpc;
  /** No backend lags, fails or lacks receipts. It may still keep no old state, and limit queries. */
  isNodeSound: boolean;
}

/** What a shipper who holds both aggregators' keys can do, and what an honest fleet does. */
function stepsWithRounds({ oneIn, pick }: Dice, story: Story) {
  const any = () => pick([...AGGREGATORS]);
  const unsigned = () => {
    const [aggregator, header] = [any(), pick(story.batches).anchor.header];
    const elsewhere = pick([{ chainId: 1n }, { contract: OWNER }, { aggregator: OWNER }]);
    story.round(aggregator, signed({ header, root: hashOf("forged") }, aggregator, elsewhere));
  };
  const use = (aggregator?: string) => () => {
    story.aggregator = aggregator;
  };
  return [
    ...[
      () => story.round(any()),
      () => story.round(AGGREGATORS[0]),
      () => story.round(any(), undefined, 0),
    ],
    ...[use(), use(AGGREGATORS[0]), use(any())],
    () => story.batches.length && unsigned(),
    () => story.batches.length && oneIn(2) && story.recommit(pick(story.batches), true, any()),
    () => story.term(pick(["opened", "opened", "closed"]), AGGREGATORS[1]),
  ];
}

function tellStory(dice: Dice, hasRounds: boolean, hasWindow: boolean): Story {
  const { below, oneIn, pick } = dice;
  const story = new Story(pick([0, 3, 40]), oneIn(6));
  const { chain } = story;
  const date = (minutes: number) => new Date(chain.now + minutes * MINUTE).toISOString();
  const serial = { type: "instrument", serial: "T-1" };
  const stranger = (topics: number) => {
    const log = { address: hashOf(`${below(3)}`, 20), data: "0x" };
    chain.send(hashOf("stranger", 20), [
      { ...log, topics: [0, 1].slice(0, topics).map(() => hashOf(`${below(3)}`)) },
    ]);
  };
  const isBusy = oneIn(2);
  const idle = () => {
    for (let i = below(oneIn(6) ? 45 : 5); i > 0; i--) {
      chain.mine();
      if (isBusy && !oneIn(4)) stranger(1 + Number(!oneIn(5)));
    }
  };
  const other = (from: string) => () => chain.mine() && chain.send(from);
  const restart = () => {
    story.clockError = oneIn(5) ? pick([-YEAR, YEAR, -20 * MINUTE, 20 * MINUTE, -MINUTE]) : 0;
    return story;
  };
  const lastRecord = () => story.records.slice(-1).map(({ id }) => id);
  const common = [
    ...[idle, () => story.clock(), () => story.read(1 + below(6)), () => story.read(2).commit()],
    ...[() => story.commit(), other(DEVICE), other(OWNER)],
  ];
  const rare = [
    () => restart().boot(),
    () => restart().erase(),
    () =>
      story
        .step(pick([-YEAR, -20 * MINUTE, -4 * MINUTE, 4 * MINUTE, 20 * MINUTE]))
        .read(2)
        .step(0),
    () => story.refuse(pick([5, 5, 620])),
    () => story.attest(serial, hashOf("another device", 20)),
    () => story.attest({ ...serial, from: date(-below(30)), until: date(1 + below(60)) }),
    () => story.attest({ type: "revoked", since: date(below(30) - 20) }),
    () => story.records.length && story.attest({ ...serial, corrects: lastRecord() }),
    () => story.records.length && story.attest({ type: "withdrawn", corrects: lastRecord() }),
    () => story.batches.length && story.recommit(pick(story.batches), oneIn(3)),
  ];

  if (hasWindow)
    common.push(
      () => story.read(3).clock().commit(),
      () => story.clock().read(2),
    );
  if (hasRounds) {
    common.push(...[0, 1, 2].map(() => () => pick(stepsWithRounds(dice, story))()));
    story.aggregator = oneIn(4) ? undefined : AGGREGATORS[0];
    story.term("opened", AGGREGATORS[0]);
    if (oneIn(2)) story.term("opened", AGGREGATORS[1]);
  }
  story.salted = !oneIn(4);
  if (!oneIn(10))
    story.attest(oneIn(2) ? serial : { ...serial, from: new Date(GENESIS).toISOString() });
  if (!oneIn(4)) story.clock();
  for (let steps = 4 + below(20); steps > 0; steps--) pick(oneIn(5) ? rare : common)();
  story.read().commit();
  if (hasWindow && !oneIn(6)) story.clock().commit();
  for (let steps = below(4); steps > 0; steps--)
    pick([idle, other(DEVICE), other(OWNER), rare[6]!])();
  return story;
}

function askWindow({ below, oneIn, pick }: Dice, { facts, deployedIn }: Story): Question {
  const [since, until] = [0, 1].map(() => pick(facts).at - 500 * below(3)).sort((a, b) => a - b);
  const ends = pick([{ since, until }, { since, until }, { since, until }, { since }, { until }]);
  return {
    range: {},
    ...ends,
    fromBlock: deployedIn,
    owner: oneIn(2) ? OWNER : undefined,
    failOnHoles: false,
  };
}

function ask({ below, oneIn, pick }: Dice, story: Story): Question {
  const { stream, index, block } = pick(story.facts);
  const range: Range = {};
  if (oneIn(4)) range.stream = stream;
  if (oneIn(5)) range.from = below(index + 1);
  if (oneIn(5)) range.to = index;
  return {
    range,
    fromBlock: pick([undefined, story.deployedIn, story.deployedIn, below(block + 1)]),
    toBlock: pick([undefined, undefined, "export", block]),
    owner: oneIn(2) ? OWNER : undefined,
    failOnHoles: oneIn(3),
  };
}

function tamper({ below, pick }: Dice, story: Story, lines: string[]): string[][] {
  const [a, b] = [below(lines.length), below(lines.length)].sort((x, y) => x - y) as [
    number,
    number,
  ];
  const { stream, index, block } = pick(story.facts);
  const without = (pattern: string) => [lines.filter((line) => !line.includes(pattern))];
  const replaced = (from: RegExp, to: string) => [lines.map((line) => line.replace(from, to))];
  const round = pick(story.rounds);
  const hidden = story.facts.filter((fact) => fact.round === round).map(({ line }) => line);
  const withRound = (line: string) => [
    lines
      .filter((each) => !hidden.includes(each) && !each.includes(round.transaction))
      .map((each) => (each === round.line ? line : each)),
  ];
  const ofRounds = [
    () => withRound(""),
    () => withRound(round.line),
    () => withRound(JSON.stringify({ ...JSON.parse(round.line), entry: undefined })),
    () =>
      withRound(
        JSON.stringify({
          ...JSON.parse(pick(story.rounds).line),
          round: round.number,
          block: round.block,
        }),
      ),
    () => without(round.aggregator),
    () => [lines.filter((line) => line !== round.line)],
  ];
  if (round && below(2) === 0) return pick(ofRounds)();
  return pick([
    () => [story.exported({ from: index })],
    () => [story.exported({ to: index })],
    () => [lines.toSpliced(a, 1)],
    () => [lines.toSpliced(a, b - a)],
    () => [lines.slice(0, b)],
    () => [[...lines.slice(0, b), lines[b]!.slice(0, below(lines[b]!.length))]],
    () => [lines.slice(0, a), lines.slice(b)],
    () => [lines.with(a, lines[b]!).with(b, lines[a]!)],
    () => [lines.with(a, lines[a]!.replace(/\d °C/, "-1 °C").replace("2026-", "2025-"))],
    () => [lines.with(a, "{")],
    () => without(stream.slice(2)),
    () => without('"kind":"clock"'),
    () => without('"kind":"boot"'),
    () => replaced(new RegExp(`"block":${block},"header`), '"block":1000000,"header'),
    () => replaced(/"toBlock":\d+/, `"toBlock":${block}`),
    () => [story.exported({}, block)],
    () => [story.exported({ to: index }), story.exported({ from: index + 1 + below(3) })],
    () => [story.exported({ stream })],
  ])();
}

function chooseNode({ below, oneIn, pick }: Dice, { chain }: Story) {
  const { number: head } = chain.head;
  const sound: Backend = {
    stateDepth: pick([Infinity, 0, 2]),
    maxLogBlocks: pick([Infinity, Infinity, 4, 25]),
    noTransactionIndex: oneIn(3),
    noLogTimes: oneIn(2),
  };
  if (oneIn(2)) return { rpc: balancer(chain, () => sound), isNodeSound: true };
  const faults = () => [
    { head: Math.max(0, head - 1 - below(4)) },
    { head: below(head) },
    { oldestReceipts: 1 + below(head + 1) },
  ];
  const [faulty, another] = [pick(faults()), pick([...faults(), { down: true }])];
  const choose = pick([
    () => faulty,
    ({ method }) => (method === "eth_getLogs" ? faulty : {}),
    ({ params }) => (params[0]?.toBlock ? faulty : {}),
    () => pick([faulty, another, {}, {}]),
  ]);
  return { rpc: balancer(chain, (call) => ({ ...sound, ...choose(call) })), isNodeSound: false };
}

export function caseOf(seed: number): Case {
  const dice = new Dice(seed);
  const [hasRounds, hasWindow] = [dice.oneIn(2), dice.oneIn(3)];
  const story = tellStory(dice, hasRounds, hasWindow);
  const question = (hasWindow ? askWindow : ask)(dice, story);
  if (hasRounds && (!question.owner || dice.oneIn(4))) {
    question.aggregators = AGGREGATORS.slice(0, dice.oneIn(3) ? 1 : 2);
  }
  const mayEndEarly = question.toBlock === "export" && dice.oneIn(2);
  const exportEnd = mayEndEarly ? dice.pick(story.facts).block : story.chain.head.number;
  const lines = story.exported(dice.oneIn(2) ? question.range : {}, exportEnd);
  const isTampered = dice.oneIn(2);
  const files = (isTampered ? tamper(dice, story, lines) : [lines]).map((each) => each.join("\n"));
  const proved = dice.pick(story.facts);
  return { story, files, exportEnd, isTampered, question, proved, ...chooseNode(dice, story) };
}
