// Bundles the pages into relay/dist. `npm run build` runs this.
import { hash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { packagePath } from "../src/common/paths.js";
import { STYLE as REPORT_STYLE } from "../src/evidence/report/style.js";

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

/** esbuild escapes any end tag in the code, so its output can stand inside a page. */
async function bundle(path: string): Promise<string> {
  const { outputFiles } = await build({ ...common, entryPoints: [source(path)], write: false });
  return outputFiles.map(({ text }) => text).join("");
}

const script = await bundle("verifier/app.tsx");
const style = (await bundle("verifier/verifier.css")) + REPORT_STYLE;
const only = (text: string) => `'sha256-${hash("sha256", text, "base64")}'`;
// Two of the hashes are WebAssembly, and the node may be anywhere.
const policy = `default-src 'none'; script-src ${only(script)} 'wasm-unsafe-eval'; style-src ${only(style)}; img-src data:; connect-src http: https:; base-uri 'none'; form-action 'none'`;

writeFileSync(
  packagePath("relay/dist/page/verifier.html"),
  `<!doctype html>
<html lang="en" data-etch="verifier">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="content-security-policy" content="${policy}">
<title>Etch verifier</title>
<link rel="icon" href="data:image/svg+xml;base64,${readFileSync(source("common/icon.svg"), "base64")}">
<style>${style}</style>
<body><noscript>This page needs JavaScript.</noscript>
<script type="module">${script}</script>
</html>
`,
);
