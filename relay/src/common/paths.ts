import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { UserError } from "./errors.js";

/** A file of this package, whether it runs from relay/src or from relay/dist. */
export function packagePath(...parts: string[]): string {
  return join(import.meta.dirname, "..", "..", "..", ...parts);
}

/** One of the files that the package's build makes from relay/page. */
export function readBuiltPage(name: string): Promise<string> {
  return readFile(packagePath("relay/dist/page", name), "utf8").catch((cause) => {
    throw new UserError("the pages are not built: run npm run build", { cause });
  });
}
