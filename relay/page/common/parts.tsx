import type { ComponentChildren } from "preact";
import type { Entry } from "../../src/evidence/entry.js";
import { Terms } from "../../src/evidence/report/terms.js";
import { timeOf } from "../../src/evidence/senml.js";
import { summarise } from "../../src/evidence/summary.js";
import { count, utc } from "./format.js";

export type Tone = "good" | "bad" | "unsure" | "";

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return (
    <p class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </p>
  );
}

export const Facts = ({ facts }: { facts: Record<string, ComponentChildren> }) => (
  <Terms kind="facts" terms={facts} />
);

const describeTime = ({ time, uptimeMs }: Pick<Entry, "time" | "uptimeMs">): string => {
  if (time) return utc(time);
  return uptimeMs === undefined ? "no valid time" : `${count(uptimeMs / 1000)} s after boot`;
};

/** What an entry says, by when it was taken. A SenML sample has a time of its own. */
export function momentsOf(entry: Entry): [when: string, what: string][] {
  if (!entry.senml) return [[describeTime(entry), summarise(entry)]];
  const moments = new Map<string, string[]>();
  for (const measurement of entry.senml) {
    const when = describeTime(timeOf(measurement, entry));
    const what = summarise({ ...entry, senml: [measurement] });
    moments.set(when, [...(moments.get(when) ?? []), what]);
  }
  return [...moments].map(([when, all]) => [when, all.join(", ")]);
}

/** What a valid proof shows. */
export function ProofFacts(props: { entry: Entry; block: number; time: number; label?: string }) {
  const { entry, block, time, label } = props;
  const moments = momentsOf(entry);
  const lines = (part: 0 | 1) => moments.map((moment) => <div key={moment[0]}>{moment[part]}</div>);
  return (
    <Facts
      facts={{
        Device: <code>{entry.device}</code>,
        Label: label,
        Place: `Index ${entry.index} of stream ${entry.stream}`,
        [entry.kind === "reading" ? "Reading" : `Leaf (${entry.kind})`]: lines(1),
        "Taken, by its clock": lines(0),
        Committed: `${utc(time)}, in block ${count(block)}`,
      }}
    />
  );
}
