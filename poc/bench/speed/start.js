// From `ralph run` to the agent's first command, in a large repository. The judge takes no time of its own.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { readBlob } from "../../../dist/index.js";
import { command, eventsOf, median, row, seconds, timed, write } from "./rig.js";

const many = (count, prefix) =>
  Array.from({ length: count }, (_, n) => [`${prefix}/d${n % 500}/f${n}.js`, `// ${n}\n${"x".repeat(2000)}\n`]);
const TMPDIR = resolve("tmp");
for (const folder of [TMPDIR, "repository"]) mkdirSync(folder);
process.chdir("repository");
write(
  Object.fromEntries([
    [".gitignore", "node_modules\n*.txt\n"],
    ...many(10_000, "src"),
    ...many(30_000, "node_modules"),
  ]),
);
execFileSync("sh", ["-c", "git init -q && git add -A && sync"]);

async function start(round) {
  const out = `../run-${round}`;
  const flags = ["--judge", "false", "--agent-cmd", "date +%s%3N; echo x >> src/d0/f0.js", "--attempts", 1];
  const began = Date.now();
  // The run ends red, with the exit status 1.
  await timed(["sh", "-c", '"$@"; [ $? = 1 ]', "sh", ...command("ralph"), "run", "Benchmark", ...flags, "--out", out], {
    TMPDIR,
  });
  return (Number(readBlob(out, eventsOf(out, "attempt.worked")[0].data.said)) - began) / 1000;
}

const first = await start(0);
const later = [];
for (let round = 1; round <= 5; round += 1) later.push(await start(round));
row(
  "from `ralph run` to the agent's start, with 10,000 files",
  seconds(median(later)),
  `the first time: ${seconds(first)}`,
  median(later),
  { most: 1, unit: "s" },
);
