import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const ROOT = join(import.meta.dirname, "../..");

/** Imports a TypeScript file of this repository. It is built inside dist/, from where the dependencies are found. */
export async function loadSource(path) {
  mkdirSync(join(ROOT, "dist"), { recursive: true });
  const scratch = mkdtempSync(join(ROOT, "dist", "source-"));
  process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
  const outfile = join(scratch, "source.mjs");
  await build({
    entryPoints: [join(ROOT, path)],
    outfile,
    bundle: true,
    packages: "external",
    format: "esm",
    platform: "node",
  });
  return import(outfile);
}
