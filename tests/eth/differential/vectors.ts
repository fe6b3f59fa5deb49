/** Public test vectors, which are kept beside the checkout and not in it. */
import { existsSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

const folder = new URL("../../../../shared/vectors/", import.meta.url);

/** Options for a test that reads them. */
export const needsVectors = { skip: !existsSync(folder) && "../shared/vectors is absent" };

export function readVectors<T>(path: string): T {
  const bytes = readFileSync(new URL(path, folder));
  return JSON.parse((path.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString());
}
