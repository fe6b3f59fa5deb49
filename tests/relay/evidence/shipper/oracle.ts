// What a verdict may be, from the story's own facts. It shares no code with the verifiers.

import type { Case } from "./cases.js";
import { MINUTE } from "./chain.js";
import type { Fact, Place, Said, Story } from "./story.js";

const SLACK = 5 * MINUTE;

/** What a verdict says that it covers. */
export interface Stated {
  fromBlock: number;
  toBlock: number;
  finalBlock: number;
}

export const isWindow = ({ question }: Case) => (question.since ?? question.until) !== undefined;

/** Whether the auditor must count what was anchored here. */
export function counts({ story, question }: Case, { block, round }: Place): boolean {
  if (!round || question.aggregators?.includes(round.aggregator)) return true;
  const said = story.terms.filter(
    (term) => term.aggregator === round.aggregator && term.block <= block,
  );
  return (
    !!question.owner && said.length > 0 && said.every(({ type }) => type === "aggregator-opened")
  );
}

/** What may fail an honest export, though it need not fail every scope. */
export function excuses(given: Case): string[] {
  const { story, question } = given;
  const found: string[] = [];
  if (story.conflicts.some((places) => places[1].round || places[0].round))
    found.push("two versions");
  if (story.facts.some((fact) => !counts(given, fact))) found.push("an aggregator has no term");
  if (!isWindow(given)) return found;
  const { since, until } = question;
  if (until !== undefined && !story.facts.some(({ named }) => named! > until))
    found.push("no right edge");
  if (since! >= story.chain.head.time) found.push("the window has not begun");
  const whole = { ...given, question: { ...question, since: undefined, until: undefined } };
  const head = story.chain.head.number;
  return [...found, ...objections(whole, { fromBlock: 0, toBlock: head, finalBlock: head })];
}

function standing({ records }: Story, finalBlock: number): Said[] {
  const final = records.filter(({ block }) => block <= finalBlock);
  return final.filter(
    ({ id }, i) => !final.slice(i + 1).some((later) => later.corrects?.includes(id)),
  );
}

/** Whether the owner stands behind a reading taken at any moment from `first` to `last`. */
function isOwned(records: Said[], fact: Fact, first: number, last: number): boolean {
  if (records.some(({ since }) => since && Date.parse(since) <= fact.anchoredAt)) return false;
  const instruments = records.filter(({ type }) => type === "instrument");
  const dated = instruments.filter(({ from, until }) => from || until);
  const holds = (moment: number) =>
    (dated.length > 0 ? dated : instruments).some(
      ({ from, until }) => !(moment < Date.parse(from!)) && !(moment >= Date.parse(until!)),
    );
  const ends = dated
    .map(({ until }) => Date.parse(until!))
    .filter((end) => end > first && end < last);
  return [first, last, ...ends].every(holds);
}

/** A leaf with no time gets one if each leaf up to its boot's next clock leaf is shown. */
function timeOf(fact: Fact, shown: Fact[]): number | undefined {
  if (fact.hasTime) return fact.time;
  const next = shown.find(
    ({ stream, index }) => stream === fact.stream && index === fact.index + 1,
  );
  return next && next.kind !== "boot" && timeOf(next, shown) !== undefined ? fact.time : undefined;
}

/** For a window, they are those that were truly written in it, whatever their clock said. */
export function factsInScope(given: Case, { toBlock, finalBlock }: Stated): Fact[] {
  const { story, question } = given;
  const anchored = story.facts.filter((fact) => counts(given, fact) && fact.block <= finalBlock);
  if (isWindow(given))
    return anchored.filter(({ at }) => !(at < question.since!) && !(at > question.until!));
  const {
    range: { stream, from = 0, to = Infinity },
    fromBlock = 0,
  } = question;
  return anchored
    .filter(
      (fact) => (stream ?? fact.stream) === fact.stream && fact.index >= from && fact.index <= to,
    )
    .filter(({ block }) => block >= fromBlock && block <= toBlock);
}

/** Holes that the device itself, or its change of stream, makes plain. */
export function hasPlainHole(facts: Fact[]): boolean {
  const isHole = ({ kind, index, followsErase }: Fact) =>
    kind === "refused" || followsErase || (kind === "boot" && index > 0);
  return facts.some(isHole) || new Set(facts.map(({ stream }) => stream)).size > 1;
}

/** Each reason for which an audit of the stated scope must not pass, holes aside. */
export function objections(given: Case, stated: Stated): string[] {
  const { story, question, files } = given;
  const lines = new Set(files.flatMap((text) => text.split("\n")));
  const shown = story.facts.filter(
    (fact) =>
      lines.has(fact.line) &&
      fact.block <= stated.finalBlock &&
      counts(given, fact) &&
      (!fact.round || lines.has(fact.round.line)),
  );
  const isStated = ({ block }: Place) => block >= stated.fromBlock && block <= stated.toBlock;
  const mustBeSeen = (place: Place) =>
    place.round || isWindow(given)
      ? counts(given, place) && isStated(place)
      : place.block <= stated.finalBlock;
  const asked = factsInScope(given, stated);
  const records = standing(story, stated.finalBlock);
  const found: string[] = [];
  if (asked.length === 0 && !isWindow(given)) found.push("the scope is empty");
  if (story.conflicts.some((places) => places.every(mustBeSeen))) found.push("two versions");
  for (const round of story.rounds) {
    if (mustBeSeen({ block: round.block, round }) && !lines.has(round.line))
      found.push(`round ${round.number} is withheld`);
  }
  if (question.until !== undefined && !shown.some(({ named }) => named! > question.until!))
    found.push("no right edge");

  const { stream: named, to } = question.range;
  for (const { stream, block } of to === undefined
    ? []
    : story.facts.filter((fact) => counts(given, fact))) {
    if ((named ?? stream) !== stream || block < (question.fromBlock ?? 0) || block > stated.toBlock)
      continue;
    const last = story.facts.find((fact) => fact.stream === stream && fact.index === to);
    if (!last || last.block > stated.toBlock) found.push(`index ${to} is not committed`);
  }
  for (const fact of asked) {
    const before = shown.filter(
      ({ stream, index }) => stream === fact.stream && index <= fact.index,
    );
    const notBefore = Math.max(...before.map((each) => each.named ?? -Infinity));
    const time = timeOf(fact, shown);
    if (!shown.includes(fact)) found.push(`${fact.index} is withheld`);
    if (time! < notBefore - SLACK || time! > fact.anchoredAt + SLACK)
      found.push(`${fact.index} has a false time`);
    if (!question.owner || fact.kind !== "reading") continue;
    if (time! < question.since! || time! > question.until!) continue;
    if (!isOwned(records, fact, time ?? notBefore, time ?? fact.anchoredAt))
      found.push(`${fact.index} is disowned`);
  }
  return found;
}

/** Whether the true proof of a leaf may be called valid, given the records up to a block. */
export function isProofGood(given: Case, finalBlock: number): boolean {
  const { story, question, proved } = given;
  if (!counts(given, proved)) return false;
  const { hasTime, time, anchoredAt } = proved;
  if (hasTime && time > anchoredAt + SLACK) return false;
  const [first, last] = hasTime ? [time, time] : [-Infinity, anchoredAt];
  return !question.owner || isOwned(standing(story, finalBlock), proved, first, last);
}
