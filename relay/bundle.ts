// Bundles each command over the compiler's own output for it. `npm run build` runs this.
// Node would spend a third of a short command's time on finding and loading some 600 modules.
import { readdirSync, rmSync } from "node:fs";
import { build, type Plugin } from "esbuild";
import { packagePath } from "./src/common/paths.js";

/** The libraries that come as many files, or of which we use little. */
const BUNDLED = ["@exodus/bytes", "cborg", "ethers", "hash-wasm", "kysely", "zod"];
/** These run for long, and their stack traces and profiles should name the source's files. */
const UNBUNDLED = ["bridge.ts", "demo.ts", "relay.ts"];

const source = packagePath("relay/src");

/** What a bundled library imports is bundled too, since it may need another version than ours. */
const ownImports: Plugin = {
  name: "leave our other libraries out",
  setup({ onResolve }) {
    onResolve({ filter: /^[^./]/ }, ({ path, importer }) => {
      const isBundled = BUNDLED.some((name) => `${path}/`.startsWith(`${name}/`));
      return importer.startsWith(source) && !isBundled ? { external: true } : undefined;
    });
  },
};

const folder = packagePath("relay/src/cli/commands");
const commands = readdirSync(folder).filter((name) => name.endsWith(".ts"));

rmSync(packagePath("relay/dist/chunks"), { recursive: true, force: true });
await build({
  entryPoints: commands
    .filter((name) => !UNBUNDLED.includes(name))
    .map((name) => `${folder}/${name}`),
  outbase: source,
  outdir: packagePath("relay/dist"),
  // As deep as common/paths.ts, which finds the package from its own place.
  chunkNames: "chunks/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  plugins: [ownImports],
});
