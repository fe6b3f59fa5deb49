import { useEffect, useState } from "preact/hooks";

const REFRESH_MS = 5000;
const TIMEOUT_MS = 10_000;
/** A check waits for the relay's node as well. */
const CHECK_TIMEOUT_MS = 90_000;

/** The relay wants its token. */
export class Unauthorised extends Error {}

/** It is kept until the tab closes. */
export const rememberToken = (token: string): void => sessionStorage.setItem("token", token);

export const hasToken = (): boolean => sessionStorage.getItem("token") !== null;

/** A header holds bytes, so a token goes as UTF-8, as it would from curl. */
function authorization(): Record<string, string> {
  const token = sessionStorage.getItem("token");
  if (!token) return {};
  return { authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}` };
}

export function withQuery(path: string, query: Record<string, string | number | undefined>) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  return `${path}?${new URLSearchParams(given.map(([name, value]) => [name, `${value}`]))}`;
}

/** A proxy in front of the relay has error pages of its own. */
function reasonIn(text: string, status: number): string {
  try {
    const { error } = JSON.parse(text);
    if (error && typeof error === "string") return error;
  } catch {}
  return `the relay, or a proxy in front of it, answered with status ${status}`;
}

/** Resolves to the answer's text, or throws an error whose message is fit to show. */
export async function request(path: string, body?: Blob | string): Promise<string> {
  const limit = body === undefined ? TIMEOUT_MS : CHECK_TIMEOUT_MS;
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), limit);
  const { signal } = timeout;
  const method = body === undefined ? "GET" : "POST";
  const headers = { "content-type": "application/json", ...authorization() };
  const { ok, status, text } = await fetch(`api/${path}`, { method, headers, body, signal })
    .then(async (answer) => ({ ok: answer.ok, status: answer.status, text: await answer.text() }))
    .catch(() => {
      const why = signal.aborted ? `gave no answer in ${limit / 1000} s` : "cannot be reached";
      throw new Error(`the relay ${why}`);
    })
    .finally(() => clearTimeout(timer));
  if (status === 401) throw new Unauthorised("the relay wants its token");
  if (!ok) throw new Error(reasonIn(text, status));
  return text;
}

export async function json<T>(path: string, body?: Blob | string): Promise<T> {
  const text = await request(path, body);
  try {
    return JSON.parse(text);
  } catch {
    throw new Error("something other than the relay answered, such as a proxy's sign-in page");
  }
}

export interface Polled<T> {
  /** The last answer. It outlasts a failed refresh, and stays while another path loads. */
  data?: T;
  error?: Error;
  /** The path that `data` or `error` is for. */
  path?: string;
}

/** Asks now, and then again and again while the tab is in sight. */
export function usePolled<T>(path: string): Polled<T> {
  const [state, setState] = useState<Polled<T>>({});
  useEffect(() => {
    let timer = 0;
    let latest = 0;
    const refresh = async () => {
      const turn = ++latest;
      clearTimeout(timer);
      const answer = await json<T>(path).then(
        (data) => ({ data }),
        (error: Error) => ({ error }),
      );
      if (turn !== latest) return;
      setState((old) => ({ data: old.path === path ? old.data : undefined, ...answer, path }));
      timer = window.setTimeout(refreshIfSeen, REFRESH_MS);
    };
    const refreshIfSeen = () => document.hidden || refresh();
    document.addEventListener("visibilitychange", refreshIfSeen);
    refresh();
    return () => {
      latest++;
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", refreshIfSeen);
    };
  }, [path]);
  return state;
}
