// Uses the packed packages outside the checkout, as their users do.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { build, createServer } from "vite";
import { command, DOUBLE_WRITE, scale } from "./support/programs";
import { expect, test } from "./support/playground";
import { serve } from "./support/server";

test.describe.configure({ mode: "default" });

let app: string;
const run = (program: string, args: string[], cwd = app) => execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });
const expected = () => command(["compile", "-", "--cpu", "hexagonv66", "-O0"], scale(19)).stdout;
const COMPILE = `compile(${JSON.stringify(scale(19))}, { target: "hexagon", cpu: "hexagonv66", optLevel: 0 })`;

test.beforeAll(() => {
  app = mkdtempSync(join(tmpdir(), "backlit-app-"));
  run("npm", ["pack", "--ignore-scripts", "--pack-destination", app], ".");
  const [tarball] = readdirSync(app);
  writeFileSync(join(app, "package.json"), '{ "type": "module" }');
  run("npm", ["install", "--offline", "--no-audit", "--no-fund", `./${tarball}`]);
});

test.afterAll(() => rmSync(app, { recursive: true }));

test("the npm package works in Node, and lets it exit", () => {
  const script = `import { check, compile } from "backlit";
    const [compiled, checked] = await Promise.all([${COMPILE}, check("${DOUBLE_WRITE}")]);
    const refusal = await compile("", { cpu: "z80" }).catch((error) => error.message);
    console.log(JSON.stringify([compiled.output, checked.diagnostics[0].code, refusal]));`;
  expect(JSON.parse(run("node", ["--input-type=module", "--eval", script]))).toEqual([expected(), "double-write", expect.stringContaining("z80")]);
});

test("its types accept right calls and refuse wrong ones", () => {
  const script = `import { compile } from "backlit";
    import "backlit/embed.js";
    export const line: number | undefined = (await ${COMPILE}).diagnostics[0]?.line;
    document.querySelector("backlit-playground")?.addEventListener("backlit:result", (event) => event.detail.output.length);
    // @ts-expect-error
    await compile("", { target: "x86" });`;
  writeFileSync(join(app, "typed.ts"), script);
  expect(run(resolve("node_modules/.bin/tsc"), ["--noEmit", "--strict", "--module", "nodenext", "typed.ts"])).toBe("");
});

test("it works in a Vite app, served and built", async ({ playground, page }) => {
  const script = `import "backlit/embed.js";
    import { compile } from "backlit";
    ${COMPILE}.then((report) => (document.querySelector("output").textContent = report.output));`;
  writeFileSync(join(app, "main.js"), script);
  const body = `<backlit-playground><pre>${DOUBLE_WRITE}</pre></backlit-playground><output></output>`;
  writeFileSync(join(app, "index.html"), `<!doctype html>${body}<script type="module" src="main.js"></script>`);
  const settings = { root: app, base: "./", configFile: false, logLevel: "warn" } as const;
  await build(settings);
  const built = await serve(join(app, "dist"));
  const development = await (await createServer({ ...settings, server: { host: "127.0.0.1", port: 0 } })).listen();
  for (const url of [built.url, development.resolvedUrls.local[0]]) {
    await page.goto(url);
    await expect(page.locator("output")).toHaveJSProperty("textContent", expected());
    await expect(playground.diagnostics).toContainText("double-write");
  }
  built.close();
  await development.close();
});
