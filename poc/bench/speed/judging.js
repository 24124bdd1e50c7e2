// One judging of each repository that --judging names, against its test command outside. Before each, a comment is
// added to one source file, so both must build what a change has touched.
import { execFile } from "node:child_process";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { promisify } from "node:util";
import { command, eventsOf, median, options, row, seconds } from "./rig.js";

const ROUNDS = 5;
const run = promisify(execFile);
const secondsBetween = (from, to) => (Date.parse(to.at) - Date.parse(from.at)) / 1000;

for (const given of options.judging) {
  const [, cwd, file, judge] = /^([^:]+):([^:]+):(.+)$/.exec(given) ?? [];
  if (!judge) throw new Error(`--judging: expected CLONE:FILE:COMMAND, but got ${given}`);
  const outside = async () => {
    const began = performance.now();
    await run("sh", ["-c", judge], { cwd, maxBuffer: 1e9 });
    return (performance.now() - began) / 1000;
  };
  const original = readFileSync(join(cwd, file));
  const edited = [];
  try {
    await outside();
    for (let round = 0; round < ROUNDS; round += 1) {
      appendFileSync(join(cwd, file), `// ${process.hrtime.bigint()}\n`);
      edited.push(await outside());
    }
  } finally {
    writeFileSync(join(cwd, file), original);
  }
  await outside();
  const unedited = await outside();

  // The judge ends red, so that each attempt is judged once. A green is judged a second time, with tripwires.
  const out = resolve(basename(cwd));
  const [node, ralph] = command("ralph");
  const flags = ["--judge", `${judge} && false`, "--agent-cmd", `echo "// $(date +%s%N)" >> ${file}`];
  await run(node, [ralph, "run", "Benchmark", ...flags, "--attempts", ROUNDS, "--out", out], { cwd }).catch(() => {});
  const judged = eventsOf(out, "attempt.judged");
  const hasPassed = ({ data: { verdict } }) => verdict.reason === "exit-code" && verdict.total > 0;
  if (judged.length !== ROUNDS || !judged.every(hasPassed))
    throw new Error(`The tests of ${cwd} do not pass in the sandbox: ${JSON.stringify(judged.at(-1)?.data.verdict)}`);
  const [started, baseline] = ["experiment.started", "baseline.judged"].map((type) => eventsOf(out, type)[0]);
  const first = secondsBetween(started, baseline);
  const worked = eventsOf(out, "attempt.worked");
  const ours = median(judged.map((event, index) => secondsBetween(worked[index], event)));
  row(
    `one judging of ${basename(cwd)}`,
    `${seconds(ours)}; the first, of the repository as it stands, ${seconds(first)}`,
    `\`${judge}\` outside: ${seconds(median(edited))}, or ${seconds(unedited)} with no edit`,
    ours / median(edited),
    { most: 1.5 },
  );
}
