// Trunk's last step: bundles the scripts and styles around the two WebAssembly modules that Trunk has built.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build, type BuildOptions, type Plugin } from "esbuild";
import { differenced } from "./differences";
import { readExamples } from "./examples";

const site = process.env.TRUNK_STAGING_DIR ?? "";
if (!site) throw new Error("Trunk runs this script: use `cargo xtask dist`");
const inSite = (file: string) => resolve(site, file);

const common: BuildOptions = { bundle: true, minify: true, format: "esm", target: "es2022", outdir: site, logLevel: "warning" };

function hashOf(files: string[]): string {
  const hash = createHash("sha256");
  for (const file of files) hash.update(file).update(readFileSync(inSite(file)));
  return hash.digest("hex").slice(0, 8);
}

/** Renames a file so that no cache can mix two releases, and gives the name as a JavaScript literal. */
function fingerprint(file: string): string {
  const name = file.replace(/(_bg)?\./, `-${hashOf([file])}.`);
  renameSync(inSite(file), inSite(name));
  return JSON.stringify(`./${name}`);
}

/** Packs a file for web/js/platform.ts, unless this is a debug build, which would take long. */
function packed(file: string): string {
  if (process.env.TRUNK_PROFILE !== "release") return file;
  writeFileSync(inSite(file), differenced(readFileSync(inSite(file))));
  execFileSync("xz", ["--check=crc32", "--threads=1", "--lzma2=preset=6e,pb=0", inSite(file)]);
  return `${file}.xz`;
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
      // The xz decoder asks for Node's streams, which it needs only before Node 18.
      bundler.onResolve({ filter: /^stream\/web$/ }, ({ path }) => ({ path, namespace: "built" }));
      bundler.onLoad({ filter: /./, namespace: "built" }, ({ path }) => ({ contents: modules[path] ?? "", resolveDir: "web/js" }));
    },
  };
}

const exported = (value: unknown) => `export default ${JSON.stringify(value)}`;

await build({ ...common, entryPoints: ["web/js/worker.ts"], plugins: [built({ compiler: takeBindings("compiler.js") })] });
await build({ ...common, entryPoints: ["static/styles/page.css"], external: ["icon.svg"] });
// Converted from CommonJS apart, or embed.js would have to load a chunk of the helpers for that.
const decoder = await build({ ...common, entryPoints: ["xz-decompress"], write: false, plugins: [built({})] });
const widgetStyles = await build({ ...common, entryPoints: ["static/styles/widget.css"], write: false });
await build({
  ...common,
  entryPoints: ["page", "frame", "embed", "fences", "backlit"].map((name) => `web/js/${name}.ts`),
  splitting: true,
  define: {
    COMPILER_WASM: fingerprint(packed("compiler_bg.wasm")),
    INTERFACE_WASM: fingerprint(packed("interface_bg.wasm")),
    WORKER_SCRIPT: fingerprint("worker.js"),
  },
  plugins: [
    built({
      interface: takeBindings("interface.js"),
      xz: decoder.outputFiles[0]?.text ?? "",
      examples: exported(readExamples()),
      "widget-styles": exported(widgetStyles.outputFiles[0]?.text),
    }),
  ],
});

const files = readdirSync(site).filter((file) => !file.endsWith(".py")).toSorted();
const release = { hash: hashOf(files), files };
await build({ ...common, entryPoints: { "service-worker": "web/js/service-worker/index.ts" }, format: "iife", define: { RELEASE: JSON.stringify(release) } });

const types = resolve("target/types");
execFileSync("tsc", ["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--stripInternal", "--noCheck", "--rootDir", "web", "--outDir", types]);
for (const file of ["backlit.d.ts", "embed.d.ts"]) writeFileSync(inSite(file), readFileSync(`${types}/js/${file}`, "utf8").replace('"./backlit"', '"./backlit.js"'));
// Tells Node that backlit.js is a module, wherever the folder is copied.
writeFileSync(inSite("package.json"), '{ "type": "module" }\n');
