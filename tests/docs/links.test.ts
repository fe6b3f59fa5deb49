// Every relative link in the manual names a file that exists, and every anchor a heading in it.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { scratchFolder } from "../relay/support/waiting.js";

const FENCED = /^ *(`{3,}).*\n[\s\S]*?^ *\1$/gm;
const CODE_SPAN = /`[^`]*`/g;
const TARGET = /\]\(([^)\s]+)|^\[[^\]]+\]: +(\S+)|\b(?:src|href)="([^"]+)"/gm;

const proseOf = (page: string) => readFileSync(page, "utf8").replace(FENCED, "");

/** As GitHub makes them: a repeated heading gets a number. */
function anchorsOf(page: string): string[] {
  const slugs = [...proseOf(page).matchAll(/^#+ +(.*)$/gm)].map(([, heading]) =>
    heading!
      .replace(/\]\(.*?\)/g, "")
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, i) => {
    const earlier = slugs.slice(0, i).filter((other) => other === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}

function resolves(page: string, link: string): boolean {
  const [path, anchor] = decodeURI(link).split("#");
  const file = path ? join(dirname(page), path) : page;
  if (!existsSync(file)) return false;
  return !anchor || !file.endsWith(".md") || anchorsOf(file).includes(anchor);
}

const brokenLinks = (page: string) =>
  [...proseOf(page).replace(CODE_SPAN, "").matchAll(TARGET)]
    .map(([, inline, reference, html]) => (inline ?? reference ?? html)!)
    .filter((link) => !/^[a-z]+:/.test(link) && !resolves(page, link));

test("a missing file or heading is found, and code is passed over", () => {
  const page = join(scratchFolder(), "page.md");
  const lines = [
    ...["# 1. The `etch` command", "## Twice", "## Twice"],
    "[a](#1-the-etch-command) [b](page.md#twice-1) [c](https://example.org) `[d](code.md)`",
    ...["```sh", "# Comment", "[e](fenced.md)", "```"],
    "[f](gone.md) ![g](gone.png) [h](page.md#twice-2) [i](#comment)",
  ];
  writeFileSync(page, lines.join("\n"));
  assert.deepEqual(brokenLinks(page), ["gone.md", "gone.png", "page.md#twice-2", "#comment"]);
});

test("the links of the README, the changelog, docs/ and samples/ resolve", () => {
  const pages = ["docs", "samples"]
    .flatMap((top) =>
      readdirSync(top, { recursive: true, encoding: "utf8" }).map((name) => join(top, name)),
    )
    .filter((name) => name.endsWith(".md"));
  assert.notEqual(pages.length, 0);
  const broken = ["README.md", "CHANGELOG.md", ...pages].flatMap((page) =>
    brokenLinks(page).map((link) => `${page}: ${link}`),
  );
  assert.deepEqual(broken, []);
});
