import { join } from "node:path";

/** A file of this package, whether it runs from relay/src or from relay/dist. */
export function packagePath(...parts: string[]): string {
  return join(import.meta.dirname, "..", "..", "..", ...parts);
}
