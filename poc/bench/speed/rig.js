// What the parts of the speed benchmark share. Each runs in an empty folder of its own.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

/** The flags of speed.js. */
export const options = JSON.parse(process.argv[2] ?? "{}");

export const command = (name) => [process.execPath, join(import.meta.dirname, `../../../dist/${name}.js`)];

/** Runs a program to its end. `cpu` is its user and system seconds, with its children's. */
export async function timed(argv, env = {}) {
  const script = 'TIMEFORMAT="%R %U %S"; { time "$@" 2>stderr.txt; } 2>time.txt || { tail stderr.txt >&2; exit 1; }';
  const options = { maxBuffer: 1e9, env: { PATH: process.env.PATH, HOME: process.cwd(), ...env } };
  const { stdout } = await promisify(execFile)("bash", ["-c", script, "bash", ...argv.map(String)], options);
  const [wall, user, system] = readFileSync("time.txt", "utf8").split(" ").map(Number);
  return { wall, cpu: user + system, stdout };
}

/** The median of each measure. They take turns, so that a slow spell of the machine falls on all alike. */
export async function medians(rounds, ...measures) {
  const found = measures.map(() => []);
  for (let round = 0; round < rounds; round += 1)
    for (const [index, measure] of measures.entries()) found[index].push(await measure(round));
  return found.map(median);
}

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export const eventsOf = (dir, type) =>
  readFileSync(join(dir, "spine.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter((event) => event.type === type);

export const seconds = (value) => (value < 1 ? `${Math.round(value * 1000)} ms` : `${value.toFixed(1)} s`);

/** `figure` is a ratio, unless the target has a unit. */
export function row(work, measured, baseline, figure, { most, least, unit } = {}) {
  const isMet = figure <= (most ?? Infinity) && figure >= (least ?? 0);
  const target = [most && `at most ${most}`, least && `at least ${least}`, unit].filter(Boolean).join(" ");
  const ratio = unit ? "" : figure.toFixed(2);
  console.log(`| ${work} | ${measured} | ${baseline} | ${ratio} | ${target}${isMet ? "" : ": missed"} |`);
}

export function write(files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  }
}

export const questions = (count) =>
  Array.from({ length: count }, (_, n) => ({ question: `Say ${n}.`, answer: `${n}` }));

export async function suiteOf(count) {
  write({ "questions.json": questions(count) });
  await timed([...command("ralph"), "tasks", "import", "qa", "questions.json", "--to", `suite-${count}`]);
  return `suite-${count}`;
}

/** Answers those questions rightly, after `delayMs`. */
export async function provider(delayMs = 0) {
  const server = createServer(async (request, response) => {
    const asked = Buffer.concat(await request.toArray()).toString();
    if (delayMs) await sleep(delayMs);
    const message = { role: "assistant", content: `Answer: ${/Say (\d+)/.exec(asked)?.[1]}` };
    const usage = { prompt_tokens: 20, completion_tokens: 4, total_tokens: 24 };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ choices: [{ index: 0, message, finish_reason: "stop" }], usage }));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  return { url, flags: ["--model", "vllm/bench", "--base-url", url] };
}

/** `ralph eval`, in which every run must be green. */
export async function evaluated(suite, runs, ...flags) {
  const done = await timed([...command("ralph"), "eval", suite, "--json", ...flags]);
  const { passed, dir } = JSON.parse(done.stdout);
  if (passed !== runs) throw new Error(`${passed} of ${runs} runs were green`);
  return { ...done, dir };
}
