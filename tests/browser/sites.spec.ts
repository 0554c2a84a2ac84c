// Follows the recipes of docs/recipes.md with the real tools.

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { command, scale } from "./support/programs";
import { expect, test } from "./support/playground";
import { serve } from "./support/server";

const recipes = readFileSync("docs/recipes.md", "utf8");
const fence = "```";
const PAGE = `# Page\n\n${fence}llvm backlit cpu=hexagonv66 view=packets\n; <b>*not* &amp; markup</b>\n\n${scale(31)}${fence}\n\n${fence}c\nint plain;\n${fence}\n`;

/** The text that a recipe adds to a file. */
const addition = (file: string) => recipes.split(`\`${file}\`:\n\n${fence}`)[1].replace(/^.*\n/, "").split(fence)[0];

const SITES = {
  mdBook: {
    files: { "src/SUMMARY.md": "- [Page](deep/page.md)\n", "src/deep/page.md": PAGE, "theme/head.hbs": addition("theme/head.hbs") },
    copy: "src/backlit",
    build: ["mdbook", "build", "--dest-dir", "out"],
    pages: ["deep/page.html"],
  },
  MkDocs: {
    files: { "docs/deep/page.md": PAGE, "mkdocs.yml": `site_name: Test\ntheme:\n  name: mkdocs\n  highlightjs: false\n${addition("mkdocs.yml")}` },
    copy: "docs/backlit",
    build: ["mkdocs", "build", "--quiet", "--site-dir", "out"],
    pages: ["deep/page/"],
  },
  Sphinx: {
    files: {
      "conf.py": `extensions = ["myst_parser"]\n${addition("conf.py")}`,
      "deep/page.md": PAGE,
      "index.rst": `Page\n====\n\n.. toctree::\n\n   deep/page\n\n.. backlit::\n   :cpu: hexagonv66\n   :view: packets\n\n${`; <b>*not* &amp; markup</b>\n${scale(31)}`.replace(/^/gm, "   ")}`,
    },
    copy: "_static/backlit",
    build: ["sphinx-build", "--quiet", "--fail-on-warning", ".", "out"],
    pages: ["deep/page.html", "index.html"],
  },
};

for (const [tool, { files, copy, build, pages }] of Object.entries(SITES)) {
  test(`a marked block becomes a widget in ${tool}`, async ({ playground, page }, { outputDir }) => {
    for (const [file, text] of Object.entries(files)) {
      mkdirSync(dirname(join(outputDir, file)), { recursive: true });
      writeFileSync(join(outputDir, file), text);
    }
    cpSync("dist", join(outputDir, copy), { recursive: true });
    execFileSync(build[0], build.slice(1), { cwd: outputDir, stdio: "pipe" });
    const site = await serve(join(outputDir, "out"));
    for (const path of pages) {
      await page.goto(site.url + path);
      await expect(playground.output.getByRole("group", { name: /Slot/ }).getByText("mpyi")).toBeVisible();
      await expect(playground.input).toContainText("; <b>*not* &amp; markup</b>");
      await expect(page.locator("backlit-playground")).toContainText("hexagonv66");
      // These are shortcuts of the three tools.
      await playground.input.press("ControlOrMeta+a");
      await page.keyboard.type("{ r7 = #1; r7 = #2 } // s n p ?");
      await expect(playground.diagnostics).toContainText("double-write");
      await expect(playground.input).toBeFocused();
    }
    site.close();
  });
}

test("Backlit's manual is such a book, and its examples hold", async ({ playground, page }, { outputDir }) => {
  const pages = readdirSync("docs", { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".md") && file !== "SUMMARY.md");
  const summary = readFileSync("docs/SUMMARY.md", "utf8");
  expect(pages.filter((file) => !summary.includes(`(${file})`))).toEqual([]);
  const unquoted = (file: string) => readFileSync(`docs/${file}`, "utf8").replaceAll(/^````.*?^````/gms, "");
  const live = pages.filter((file) => /^```.*\bbacklit\b/m.test(unquoted(file)));
  const checked = [...live.map((file) => `docs/${file}`), "core/pages/packet-rules.md"];
  for (const file of checked) expect(command(["check", file]), file).toMatchObject({ status: 0 });

  execFileSync("mdbook", ["build", "--dest-dir", outputDir], { stdio: "pipe" });
  cpSync("dist", join(outputDir, "backlit"), { recursive: true });
  const site = await serve(outputDir);
  await page.goto(`${site.url}packet-rules.html`);
  await page.locator("backlit-playground").first().scrollIntoViewIfNeeded();
  await expect(playground.diagnostics.first()).toContainText("error");
  site.close();
});
