// All that the page shows is named in its URL, after the "#".
import { useLayoutEffect, useState } from "preact/hooks";

type Name =
  "minutes" | "search" | "status" | "offset" | "device" | "stream" | "from" | "since" | "proof";

export type Route = Partial<Record<Name, string>>;
type Change = Partial<Record<Name, string | number>>;

const currentRoute = (): Route => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** The current URL with some changes. An empty value removes its name. */
export function linkTo(change: Change): string {
  const kept = Object.entries({ ...currentRoute(), ...change }).filter(([, value]) => value !== "");
  return `#${new URLSearchParams(kept.map(([name, value]) => [name, `${value}`]))}`;
}

/** With `replace`, Back skips the URL that this leaves. */
export function navigate(change: Change, replace = false): void {
  history[replace ? "replaceState" : "pushState"](null, "", linkTo(change));
  dispatchEvent(new Event("hashchange"));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useLayoutEffect(() => {
    window.onhashchange = () => setRoute(currentRoute());
  }, []);
  return route;
}
