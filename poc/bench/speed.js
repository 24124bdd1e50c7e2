// The speed targets, each beside its baseline. Name some parts to run only those.
// promptfoo is installed into a temporary folder, unless --promptfoo names one that has it.
// The part "judging" measures the repositories that --judging CLONE:FILE:COMMAND names.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

const PARTS = ["cases", "sandbox", "start", "judging", "demo", "help", "verify", "appends", "growth", "fleet"];
const { values, positionals } = parseArgs({
  options: { promptfoo: { type: "string" }, judging: { type: "string", multiple: true, default: [] } },
  allowPositionals: true,
});
const parts = positionals.length > 0 ? positionals : PARTS;
const unknown = parts.find((part) => !PARTS.includes(part));
if (unknown) throw new Error(`There is no part "${unknown}". The parts are ${PARTS.join(", ")}.`);

const scratch = mkdtempSync(join(tmpdir(), "ralph-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
const promptfoo = values.promptfoo ?? join(scratch, "promptfoo");
if (parts.includes("cases") && !values.promptfoo)
  execFileSync("npm", ["install", "--prefix", promptfoo, "--no-audit", "--no-fund", "promptfoo@0.121"], {
    stdio: "ignore",
  });

console.log(`${cpus().length} x ${cpus()[0].model}, Node ${process.version}\n`);
console.log("| Work | Measured | Baseline | Ratio | Target |\n|---|---|---|---|---|");
for (const part of parts) {
  // The part that runs promptfoo gets a network of its own, with nothing in it but loopback.
  const offline = part === "cases" ? ["bwrap", "--dev-bind", "/", "/", "--unshare-net"] : [];
  const [program, ...args] = [
    ...offline,
    process.execPath,
    join(import.meta.dirname, "speed", `${part}.js`),
    JSON.stringify({
      promptfoo: resolve(promptfoo),
      judging: values.judging.map((each) => each.replace(/^[^:]+/, (clone) => resolve(clone))),
    }),
  ];
  const { status } = spawnSync(program, args, { cwd: mkdtempSync(join(scratch, "p")), stdio: "inherit" });
  if (status !== 0) process.exitCode = 1;
}
