import "./no-eval.js";
import { render } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../src/common/errors.js";
import { NodeError } from "../../src/eth/rpc.js";
import type { Progress } from "../../src/evidence/index.js";
import { useDrop } from "../common/files.js";
import { sentence } from "../common/format.js";
import { Notice } from "../common/parts.js";
import { check, type Outcome } from "./check.js";
import { type Field, FieldError, RARE, readSettings, SCOPE, TRUST } from "./fields.js";
import { ProofResult, ReportResult } from "./result.js";

type State = Outcome | { progress: Progress } | { error: unknown };

function Fields({ fields }: { fields: Record<string, Field> }) {
  return (
    <div class="fields">
      {Object.entries(fields).map(([name, { label, hint }]) => (
        <div key={name}>
          <label for={name}>{label}</label>
          <input
            id={name}
            name={name}
            aria-describedby={`${name}-hint`}
            spellcheck={false}
            autocapitalize="off"
          />
          <small id={`${name}-hint`}>{hint}</small>
        </div>
      ))}
    </div>
  );
}

function Failure({ error }: { error: unknown }) {
  const isOfNode = error instanceof Error && error.cause instanceof NodeError;
  const advice = isOfNode ? " Try another node. It must allow requests from web pages (CORS)." : "";
  return <Notice tone="unsure">{sentence(`cannot check: ${messageOf(error)}`) + advice}</Notice>;
}

function Working({ progress: { stage, done, total } }: { progress: Progress }) {
  return (
    <label class="card working">
      {`${stage}…`}
      <progress key={stage} {...(total ? { value: done, max: total } : {})} />
    </label>
  );
}

function App() {
  const form = useRef<HTMLFormElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const result = useRef<HTMLElement>(null);
  const [files, setFiles] = useState<File[]>([]);
  const [state, setState] = useState<State | undefined>(undefined);
  const latest = useRef(0);
  const field = (name: string) => form.current?.elements.namedItem(name) as HTMLInputElement;

  /** A verdict, or a check under way, holds only for the files and settings that it began with. */
  const forget = () => {
    setState(undefined);
    return ++latest.current;
  };

  const run = async (chosen: File[]) => {
    const turn = forget();
    const show = (next: State) => turn === latest.current && setState(next);
    setFiles(chosen);
    try {
      if (chosen.length === 0) throw new Error("choose a proof or an export first");
      const settings = readSettings(new FormData(form.current as HTMLFormElement));
      show({ progress: { stage: "Asking the node", done: 0 } });
      show(await check(chosen, settings, (progress) => show({ progress })));
    } catch (error) {
      show({ error });
    }
  };
  useDrop(run);

  const pick = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    const chosen = [...(currentTarget.files ?? [])];
    currentTarget.value = "";
    if (chosen.length > 0) run(chosen);
  };
  const submit = (event: Event) => {
    event.preventDefault();
    run(files);
  };
  const takeExportEnd = () => {
    field("toBlock").value = "export";
    run(files);
  };

  const error = state && "error" in state ? state.error : undefined;
  const kind = Object.keys(state ?? {})[0];
  useLayoutEffect(() => {
    if (error instanceof FieldError) {
      field(error.field).closest("details")?.setAttribute("open", "");
      field(error.field).focus();
    } else if (kind) {
      result.current?.focus();
      result.current?.scrollIntoView();
    }
  }, [kind, error]);

  return (
    <main>
      <form ref={form} onSubmit={submit} onInput={forget}>
        <header>
          <h1>Etch verifier</h1>
          <p>
            Check that readings came from their devices, unaltered, and that none is missing. A
            report that you received from someone else proves nothing until you have checked its
            export. Your files stay in this browser, which talks only to the node that you name.
          </p>
        </header>
        <fieldset class="card">
          <legend>1. Whom you trust</legend>
          <p class="muted">
            Get these, and this page, from a source of your own, not from whoever sent the files.
          </p>
          <Fields fields={TRUST} />
        </fieldset>
        <fieldset class="card">
          <legend>2. What to check</legend>
          <Fields fields={SCOPE} />
          <details>
            <summary>More settings</summary>
            <Fields fields={RARE} />
            <label>
              <input type="checkbox" name="failOnHoles" /> Fail on a hole, as a time window always
              does
            </label>
          </details>
        </fieldset>
        <fieldset class="card">
          <legend>3. The evidence</legend>
          <div class="actions">
            <p>
              {files.map(({ name }) => name).join(", ") ||
                "Drop a proof or an export anywhere on this page."}
            </p>
            <button type="button" onClick={() => picker.current?.click()}>
              Choose files
            </button>
            <button type="submit">Check</button>
          </div>
          <input ref={picker} type="file" multiple hidden onChange={pick} />
        </fieldset>
      </form>
      <section id="result" ref={result} tabIndex={-1} aria-label="Result">
        {state && "progress" in state && <Working progress={state.progress} />}
        {state && "error" in state && <Failure error={state.error} />}
        {state && "proof" in state && <ProofResult {...state} />}
        {state && "report" in state && (
          <ReportResult report={state.report} onExportEnd={takeExportEnd} />
        )}
      </section>
    </main>
  );
}

render(<App />, document.body);
