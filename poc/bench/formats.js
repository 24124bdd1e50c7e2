// Imports the public sets and judges their references and published answers, through the built commands. It prints the
// figures of docs/research/formats.md, and exits 1 if one is not the known one. DATA is laid out as its SOURCES.md says.
// Usage: formats.js DATA [--python PYTHON_WITH_DS1000_LIBRARIES] [--root ROOT_FILE_SYSTEM] [--only NAME]
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { gunzipSync } from "node:zlib";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { python: { type: "string" }, root: { type: "string" }, only: { type: "string" } },
});
const data = (path) => resolve(positionals[0] ?? "../shared/data", path);
const cwd = mkdtempSync(join(tmpdir(), "ralph-bench-"));
process.on("exit", () => rmSync(cwd, { recursive: true }));

function ralph(...args) {
  const { stdout } = spawnSync(
    process.execPath,
    [join(import.meta.dirname, "../../dist/ralph.js"), ...args, "--json"],
    { cwd, maxBuffer: 2 ** 30 },
  );
  const result = JSON.parse(stdout);
  if (result.error) throw new Error(result.error);
  return result;
}
const imported = (format, path, ...flags) =>
  ralph("tasks", "import", format, data(path), "--to", mkdtempSync(join(cwd, "suite-")), ...flags).suite;
const recordsIn = (path) =>
  gunzipSync(readFileSync(data(path)))
    .toString()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

function report(what, found, known) {
  console.log(`${what}: ${found}${known === undefined || found === known ? "" : ` (KNOWN: ${known})`}`);
  if (known !== undefined && found !== known) process.exitCode = 1;
}

function checked(what, suite, known) {
  const { sound, total, tasks } = ralph("tasks", "check", suite, "--repeats", "2");
  report(`${what}, sound`, `${sound} of ${total}`, known);
  const unsound = tasks.filter((task) => !task.sound && !task.problems[0].startsWith("there is no solution/"));
  for (const { task, problems } of unsound) console.log(`  ${task}: ${problems.join("; ")}`);
}

function judged(what, suite, answers, known) {
  const file = typeof answers === "string" ? data(answers) : join(cwd, "answers.jsonl");
  if (typeof answers !== "string") writeFileSync(file, answers.map((answer) => `${JSON.stringify(answer)}\n`).join(""));
  const result = ralph("eval", suite, "--answers", file);
  report(what, `${result.passed} of ${result.total}`, known);
  return result;
}

const SETS = {
  humaneval() {
    checked("HumanEval", imported("humaneval", "humaneval/HumanEval.jsonl.gz"), "164 of 164");
    judged(
      "HumanEval, the example samples",
      imported("humaneval", "humaneval/example_problem.jsonl"),
      "humaneval/example_samples.jsonl",
      "3 of 6",
    );
  },
  "humaneval-x"() {
    const file = "humaneval-x/humaneval_js.jsonl.gz";
    const suite = imported("humaneval-x", file);
    checked("HumanEval-X JavaScript", suite, "161 of 164");
    const exits = recordsIn(file).map(({ task_id }) => ({ task_id, generation: "process.exit(0)\n}\n" }));
    judged("HumanEval-X JavaScript, answers that only exit 0", suite, exits, "0 of 164");
  },
  // One reference takes about as long as the limit, so no figure is known for every machine.
  mbpp: () => checked("MBPP sanitized", imported("mbpp", "mbpp/sanitized-mbpp.json")),
  spider() {
    const suite = imported("spider", "spider/dev.json.gz");
    const [titles, ...rows] = readFileSync(data("spider/predictions/verdicts.csv"), "utf8")
      .trim()
      .split(/\r?\n/)
      .map((line) => line.split(","));
    for (const [column, known] of [
      [2, 684],
      [3, 688],
      [4, 666],
    ]) {
      const { runs } = judged(
        `Spider, ${titles[column]}`,
        suite,
        `spider/predictions/${titles[column]}.txt`,
        `${known} of 800`,
      );
      const greens = new Map(runs.map(({ task, outcome }) => [Number(task.slice(-4)), outcome === "green"]));
      report(
        "  verdicts as recorded",
        rows.filter((row) => greens.get(Number(row[0])) === (row[column] === "1")).length,
        800,
      );
    }
    checked("Spider", suite);
  },
  fab() {
    for (const version of ["v1", "v2"])
      checked(`Finance Agent Benchmark ${version}`, imported("fab", `fab/${version}/public.csv`));
  },
  tau() {
    for (const [what, file, known] of [
      ["tau-bench airline, gpt-4o", "tau-bench/historical_trajectories/gpt-4o-airline.json.gz", "84 of 200"],
      ["tau2 retail, ToolOrchestra", "tau2/trajectories/toolorchestra_retail_gpt-5_1trial.json.gz", "96 of 114"],
    ]) {
      const suite = imported("tau", file);
      checked(what, suite);
      const { passAllK } = judged(what, suite, file, known);
      report(
        "  pass^k",
        Object.values(passAllK)
          .map(({ rate }) => rate.toFixed(3))
          .join(", "),
      );
    }
  },
  dbbench: () => checked("DBBench", imported("dbbench", "agentbench/dbbench/standard.jsonl.gz"), "297 of 297"),
  "os-interaction"() {
    if (!values.root) return console.log("OS interaction: not run, as it needs --root");
    checked(
      "OS interaction",
      imported("os-interaction", "agentbench/os_interaction/data", "--root", resolve(values.root)),
    );
  },
  longcot: () => checked("LongCoT-Mini", imported("longcot", "longcot")),
  ds1000() {
    if (!values.python) return console.log("DS-1000: not run, as it needs --python");
    for (const [library, known] of [
      ["Pandas", "77 of 291"],
      ["Scipy", "37 of 106"],
    ]) {
      const suite = imported(
        "ds1000",
        "ds1000/data/ds1000.jsonl.gz",
        "--python",
        resolve(values.python),
        "--tag",
        library,
      );
      const { redReferences } = judged(
        `DS-1000 ${library}, codex002`,
        suite,
        "ds1000/data/codex002-answers.jsonl.gz",
        known,
      );
      report("  red references", redReferences.join(", ") || "none");
    }
  },
};

for (const [name, run] of Object.entries(SETS)) if ((values.only ?? name) === name) run();
