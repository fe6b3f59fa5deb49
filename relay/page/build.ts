// Bundles the pages into relay/dist. `npm run build` runs this.
import { existsSync, readFileSync } from "node:fs";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { packagePath } from "../src/common/paths.js";

const source = (path: string) => packagePath("relay/page", path);

/** Takes x.browser.ts in place of x.ts, as the `browser` field of package.json does for relay/dist. */
const browserVariants: Plugin = {
  name: "browser variants",
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const variant = path.replace(/\.ts$/, ".browser.ts");
      return existsSync(variant) ? { contents: readFileSync(variant), loader: "ts" } : undefined;
    });
  },
};

const common: BuildOptions = {
  bundle: true,
  minify: true,
  format: "esm",
  plugins: [browserVariants],
};

await build({
  ...common,
  entryPoints: ["fleet/app.tsx", "fleet/fleet.css", "fleet/index.html", "common/icon.svg"].map(
    source,
  ),
  entryNames: "[name]",
  outdir: packagePath("relay/dist/page"),
  loader: { ".html": "copy", ".svg": "copy" },
});
