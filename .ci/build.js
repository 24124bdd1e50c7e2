// Bundles the two commands, which more than halves their start-up time. Each command's code is its own chunk.
import { hash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

/** Modules that every start would pay for, and that nothing needs. */
const STAND_INS = [
  // yargs measures its help with this. The help is ASCII, and the tables of emoji take 100 ms to compile.
  [/node_modules[/\\]string-width[/\\]index\.js$/, "export default (text) => text.length;"],
  // zod's messages in sixty languages.
  [/zod[/\\]v4[/\\]locales[/\\]index\.js$/, 'export { default as en } from "./en.js";'],
];
const standIns = {
  name: "stand-ins",
  setup: ({ onLoad }) => void STAND_INS.map(([filter, contents]) => onLoad({ filter }, () => ({ contents }))),
};

rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({
  metafile: true,
  entryPoints: {
    ralph: "src/cli/ralph.ts",
    spine: "src/cli/spine.ts",
    index: "src/index.ts",
    "sqlite-thread": "src/tasks/rules/sqlite-thread.ts",
  },
  // The first two find their WebAssembly files beside themselves. The price table is for users to update.
  external: ["sql.js", "@jitl/quickjs-wasmfile-release-sync", "@pydantic/genai-prices"],
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  mainFields: ["module", "main"],
  plugins: [standIns],
  // Names are kept, for stack traces.
  minifyWhitespace: true,
  minifySyntax: true,
  // CommonJS dependencies call require() for Node's own modules.
  banner: {
    js: 'import { createRequire as bundleRequire } from "node:module"; const require = bundleRequire(import.meta.url);',
  },
  logLevel: "warning",
});

// A worker and its coordinator must be built from the same source, which the version number alone does not show.
const sources = Object.keys(metafile.inputs)
  .filter((path) => /^(src|shell|spine)\//.test(path))
  .sort();
writeFileSync("dist/source.txt", hash("sha256", Buffer.concat(sources.map((path) => readFileSync(path)))).slice(0, 8));

// What is bundled is no dependency of the package, so its licences must travel with it.
const inBundle = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
const packages = new Set(inBundle.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
const notices = [...packages].map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)[^/]*$/i.test(file));
  return [`# ${name} ${version} (${license})`, ...files.map((file) => readFileSync(`${folder}/${file}`, "utf8"))].join(
    "\n\n",
  );
});
writeFileSync("dist/THIRD-PARTY.txt", notices.sort().join("\n\n"));

// The report's page carries these two inside it.
await build({
  entryPoints: ["src/report/page/browser/page.ts", "src/report/page/browser/page.css"],
  outdir: "dist",
  bundle: true,
  minify: true,
  logLevel: "warning",
});
