import type { DeviceView } from "../../src/store/fleet.js";
import { sentence } from "../common/format.js";
import { Notice } from "../common/parts.js";

export function Badge({ device: { status, problem } }: { device: DeviceView }) {
  const tone = status === "ok" ? "good" : "";
  return <span class={`badge ${problem ? "bad" : tone}`}>{status}</span>;
}

/** With nowhere to go it does nothing. It is not `disabled`, which would drop the focus. */
export function Step({ text, go }: { text: string; go: (() => void) | false }) {
  return (
    <button type="button" aria-disabled={!go} onClick={go || undefined}>
      {text}
    </button>
  );
}

export function Failure({ what, error }: { what: string; error?: Error }) {
  if (!error) return null;
  return <Notice tone="bad">{sentence(`cannot load ${what}: ${error.message}`)}</Notice>;
}
