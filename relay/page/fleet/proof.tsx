// Each of these is keyed by its proof, so a verdict can only appear beside the proof that it is for.
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Verdict } from "../../src/transport/http/api.js";
import { download } from "../common/files.js";
import { sentence } from "../common/format.js";
import { Notice, ProofFacts } from "../common/parts.js";
import { json, request, withQuery } from "./api.js";
import { Failure } from "./controls.js";
import { navigate } from "./route.js";

function useOnce<T>(load: () => Promise<T>): T | Error | undefined {
  const [result, setResult] = useState<T | Error | undefined>(undefined);
  useEffect(() => void load().then(setResult, setResult), []);
  return result;
}

function Dialog(props: { title: string; onClose(): void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={props.title} onClose={props.onClose}>
      <div class="heading">
        <h2>{props.title}</h2>
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </div>
      {props.children}
    </dialog>
  );
}

function Check({ proof }: { proof: Blob | string }) {
  const verdict = useOnce(() => json<Verdict>("verify", proof));
  if (!verdict) return <Notice tone="">Checking…</Notice>;
  if (verdict instanceof Error) {
    return <Notice tone="unsure">{sentence(`cannot check: ${verdict.message}`)}</Notice>;
  }
  if (!verdict.valid) return <Notice tone="bad">{sentence(`not valid: ${verdict.reason}`)}</Notice>;
  return (
    <>
      <Notice tone="good">Valid: the device committed this, in a final block.</Notice>
      <ProofFacts {...verdict} />
      <small>The relay checked it against its own node. To trust neither, run etch verify.</small>
    </>
  );
}

export function FileProof({ file, onClose }: { file: File; onClose(): void }) {
  return (
    <Dialog title={file.name} onClose={onClose}>
      <Check proof={file} />
    </Dialog>
  );
}

export function ReadingProof(props: { device: string; stream?: string; proof: string }) {
  const { device, stream, proof: index } = props;
  const path = ["devices", device, "proofs", index].map(encodeURIComponent).join("/");
  const text = useOnce(() => request(withQuery(path, { stream })));
  return (
    <Dialog title={`Proof of index ${index}`} onClose={() => navigate({ proof: "" })}>
      {text === undefined && <Notice tone="">Loading…</Notice>}
      {text instanceof Error && <Failure what="the proof" error={text} />}
      {typeof text === "string" && (
        <>
          <Check proof={text} />
          <pre>{text}</pre>
          <button
            type="button"
            onClick={() => download(`proof-${device}-${index}.json`, text, "application/json")}
          >
            Download
          </button>
        </>
      )}
    </Dialog>
  );
}
