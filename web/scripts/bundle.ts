// Trunk's last step: bundles the scripts and styles around the WebAssembly modules that Trunk has built.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build, type BuildOptions, type Plugin } from "esbuild";
import { readExamples } from "./examples";

const site = process.env.TRUNK_STAGING_DIR ?? "";
if (!site) throw new Error("Trunk runs this script: use `cargo xtask dist`");
const inSite = (file: string) => resolve(site, file);

const MODULES = ["checker", "hexagon", "arm", "amdgpu", "tools"];

const common: BuildOptions = { bundle: true, minify: true, format: "esm", target: "es2022", outdir: site, logLevel: "warning" };

function hashOf(files: string[]): string {
  const hash = createHash("sha256");
  for (const file of files) hash.update(file).update(readFileSync(inSite(file)));
  return hash.digest("hex").slice(0, 8);
}

/** Renames a file so that no cache can mix two releases, and gives its new path from the other files. */
function fingerprint(file: string): string {
  const name = file.replace(/(_bg)?\./, `-${hashOf([file])}.`);
  renameSync(inSite(file), inSite(name));
  return `./${name}`;
}

/** Takes wasm-bindgen's script out of the site. Its guess at the module's address would mislead users' bundlers. */
function takeBindings(file: string): string {
  const script = readFileSync(inSite(file), "utf8");
  rmSync(inSite(file));
  return script.replace(/new URL\('\w+_bg\.wasm', import\.meta\.url\)/, "undefined");
}

/** Supplies the `built:` modules of web/js/build.d.ts. */
function built(modules: Record<string, string>): Plugin {
  return {
    name: "built",
    setup(bundler) {
      bundler.onResolve({ filter: /^built:/ }, ({ path }) => ({ path: path.slice("built:".length), namespace: "built" }));
      bundler.onLoad({ filter: /./, namespace: "built" }, ({ path }) => ({ contents: modules[path] ?? "", resolveDir: "web/js" }));
    },
  };
}

const exported = (value: unknown) => `export default ${JSON.stringify(value)}`;

/** Bundles the worker of one module, and gives its entry in `built:compilers`. Users' bundlers find files by this form. */
async function compilerEntry(module: string): Promise<string> {
  const plugins = [built({ compiler: takeBindings(`compiler-${module}.js`) })];
  await build({ ...common, entryPoints: { [`worker-${module}`]: "web/js/worker.ts" }, plugins });
  const url = (file: string) => `new URL("${fingerprint(file)}", import.meta.url)`;
  return `${module}: { module: ${url(`compiler-${module}_bg.wasm`)}, script: ${url(`worker-${module}.js`)} }`;
}

/** Bundles clang's worker, puts clang's files beside it, and gives the worker's name. */
async function clangWorker(): Promise<string> {
  const folder = "node_modules/@yowasp/clang/gen";
  let script = readFileSync(`${folder}/bundle.js`, "utf8");
  for (const file of readdirSync(folder).filter((name) => name.startsWith("llvm"))) {
    const name = file.replace(/^llvm[.-]/, "clang-");
    copyFileSync(`${folder}/${file}`, inSite(name));
    script = script.replace(`new URL("./${file}"`, `new URL("${fingerprint(name)}"`);
  }
  const renamed: Plugin = { name: "clang", setup: (bundler) => bundler.onLoad({ filter: /clang.gen.bundle\.js$/ }, () => ({ contents: script })) };
  const headers = Object.fromEntries(readdirSync("static/include").map((name) => [name, readFileSync(`static/include/${name}`, "utf8")]));
  const plugins = [renamed, built({ headers: exported(headers) })];
  await build({ ...common, entryPoints: ["web/js/clang-worker.ts"], external: ["node:fs/promises"], plugins });
  return fingerprint("clang-worker.js");
}

const examples = readExamples().filter(({ query }) => !query.language || !process.env.BACKLIT_NO_CLANG);
const compilers = await Promise.all(MODULES.map(compilerEntry));
await build({ ...common, entryPoints: ["static/styles/page.css"], external: ["icon.svg"] });
const widgetStyles = await build({ ...common, entryPoints: ["static/styles/widget.css"], write: false });
await build({
  ...common,
  entryPoints: ["page", "frame", "widget", "backlit"].map((name) => `web/js/${name}.ts`),
  splitting: true,
  // wasm-bindgen lists a module once for each function that it imports from it. tsc finds such keys in our own code.
  logOverride: { "duplicate-object-key": "silent" },
  define: {
    INTERFACE_WASM: JSON.stringify(fingerprint("interface_bg.wasm")),
    CLANG_WORKER: JSON.stringify(process.env.BACKLIT_NO_CLANG ? "" : await clangWorker()),
  },
  plugins: [
    built({
      interface: takeBindings("interface.js"),
      compilers: `export default { ${compilers.join(", ")} }`,
      examples: exported(examples),
      "first-examples": exported(examples.filter(({ group }) => group === examples[0]?.group)),
      "widget-styles": exported(widgetStyles.outputFiles[0]?.text),
    }),
  ],
});
// Built apart, these two share no chunk with the others, so a page loads nothing else until a widget nears the viewport.
const widget = { path: fingerprint("widget.js"), external: true };
const lazyWidget: Plugin = { name: "lazy-widget", setup: (bundler) => bundler.onResolve({ filter: /^\.\/widget$/ }, () => widget) };
await build({ ...common, entryPoints: ["web/js/embed.ts", "web/js/fences.ts"], plugins: [lazyWidget] });

const files = readdirSync(site).filter((file) => !file.endsWith(".py")).toSorted();
// The tools and clang are kept for use offline only once they have been used.
const release = { hash: hashOf(files), files, lazy: files.filter((file) => /^((compiler|worker)-tools|clang)-/.test(file)) };
writeFileSync(inSite("index.html"), readFileSync(inSite("index.html"), "utf8").replace("RELEASE_HASH", release.hash));
await build({ ...common, entryPoints: { "service-worker": "web/js/service-worker/index.ts" }, format: "iife", define: { RELEASE: JSON.stringify(release) } });

const types = resolve("target/types");
execFileSync("tsc", ["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--stripInternal", "--noCheck", "--rootDir", "web", "--outDir", types]);
for (const file of ["backlit.d.ts", "embed.d.ts"]) writeFileSync(inSite(file), readFileSync(`${types}/js/${file}`, "utf8").replace('"./backlit"', '"./backlit.js"'));
// Tells Node that backlit.js is a module, wherever the folder is copied.
writeFileSync(inSite("package.json"), '{ "type": "module" }\n');
