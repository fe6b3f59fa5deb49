import type { ComponentChildren } from "preact";

/** A list of names and values, with `kind` as its class. Those with no value are left out. */
export function Terms(props: { kind: string; terms: Record<string, ComponentChildren> }) {
  return (
    <dl class={props.kind}>
      {Object.entries(props.terms)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
