import { render } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { FleetAnswer } from "../../src/transport/http/api.js";
import { useDrop } from "../common/files.js";
import { ago, count, sentence, utc } from "../common/format.js";
import { Notice } from "../common/parts.js";
import { hasToken, type Polled, rememberToken, Unauthorised, usePolled } from "./api.js";
import { Device } from "./device.js";
import { Devices } from "./devices.js";
import { Overview, PERIODS } from "./overview.js";
import { FileProof, ReadingProof } from "./proof.js";
import { Rounds } from "./rounds.js";
import { type Route, useRoute } from "./route.js";

function SignIn({ onToken }: { onToken(): void }) {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => input.current?.focus(), []);
  const submit = (event: Event) => {
    event.preventDefault();
    rememberToken(input.current?.value.trim() ?? "");
    onToken();
  };
  return (
    <form class="card sign-in" onSubmit={submit}>
      {hasToken() && <Notice tone="bad">That is not this relay's token.</Notice>}
      <label>
        This relay's token
        <input id="token" ref={input} type="password" autocomplete="current-password" required />
      </label>
      <button type="submit">Open</button>
    </form>
  );
}

function warningsOf({ data, error }: Polled<FleetAnswer>): string[] {
  if (!error) return data?.faults ?? [];
  if (error instanceof Unauthorised) return [];
  if (!data) return [error.message];
  return [`this page is out of date: ${error.message}. It shows the fleet at ${utc(data.now)}`];
}

function Header({ fleet, onFile }: { fleet?: FleetAnswer; onFile(file: File): void }) {
  const input = useRef<HTMLInputElement>(null);
  const chain = fleet?.chain;
  const take = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    const file = currentTarget.files?.[0];
    if (file) onFile(file);
    currentTarget.value = "";
  };
  return (
    <header>
      <h1>
        <img src="icon.svg" alt="" width="24" height="24" /> Etch fleet
      </h1>
      <p class="muted">
        {chain &&
          `Chain ${chain.id} · block ${count(chain.head)} · final ${count(Math.max(0, chain.final))} · seen ${ago(chain.seenAt, fleet.now)}`}
      </p>
      <button type="button" title="Or drop it on this page" onClick={() => input.current?.click()}>
        Check a proof file
      </button>
      <input ref={input} type="file" accept=".json,application/json" hidden onChange={take} />
    </header>
  );
}

function Main({ fleet, route, minutes }: { fleet: FleetAnswer; route: Route; minutes: number }) {
  const { device, stream, proof } = route;
  /** The device to put the focus on, when the list comes back. */
  const lastOpened = useRef<string | undefined>(undefined);
  if (!device) {
    return (
      <>
        <Overview fleet={fleet} minutes={minutes} />
        {fleet.aggregators.map((aggregator) => (
          <Rounds key={aggregator.address} aggregator={aggregator} now={fleet.now} />
        ))}
        <Devices fleet={fleet} route={route} lastOpened={lastOpened} />
      </>
    );
  }
  lastOpened.current = device;
  return (
    <>
      <Device key={device} address={device} route={route} />
      {proof && (
        <ReadingProof key={`${device} ${stream} ${proof}`} {...{ device, stream, proof }} />
      )}
    </>
  );
}

function Page({ onToken }: { onToken(): void }) {
  const route = useRoute();
  const minutes = Number(route.minutes && route.minutes in PERIODS ? route.minutes : 60);
  const fleet = usePolled<FleetAnswer>(`fleet?minutes=${minutes}`);
  // Each file gets a dialog of its own, so that a slow check cannot answer for a later file.
  const [dropped, setDropped] = useState<{ file?: File; turn: number }>({ turn: 0 });
  const check = (file?: File) => setDropped(({ turn }) => ({ file, turn: turn + 1 }));
  useDrop(([file]) => check(file));

  const isLocked = fleet.error instanceof Unauthorised;
  return (
    <>
      <Header fleet={isLocked ? undefined : fleet.data} onFile={check} />
      <div id="warnings" role="alert">
        {warningsOf(fleet).map((warning) => (
          <p key={warning}>{sentence(warning)}</p>
        ))}
      </div>
      <main class={fleet.error && !isLocked ? "stale" : ""}>
        {isLocked && <SignIn onToken={onToken} />}
        {!isLocked && fleet.data && <Main fleet={fleet.data} route={route} minutes={minutes} />}
      </main>
      {dropped.file && <FileProof key={dropped.turn} file={dropped.file} onClose={() => check()} />}
    </>
  );
}

/** Starts afresh with each token. */
function App() {
  const [attempt, setAttempt] = useState(0);
  return <Page key={attempt} onToken={() => setAttempt(attempt + 1)} />;
}

render(<App />, document.body);
