// How long the HTML report of 10,000 runs takes to build, and to open in Chromium.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { chromium } from "playwright-core";
import { loadSource } from "./source.js";

const TASKS = 1000;
const TRIALS = 10;
const ROUNDS = 3;
const dir = mkdtempSync(join(tmpdir(), "ralph-bench-"));
const run = (command, ...args) =>
  promisify(execFile)(process.execPath, [join(import.meta.dirname, `../../dist/${command}.js`), ...args.map(String)], {
    cwd: dir,
    maxBuffer: 1e9,
  });

for (let task = 0; task < TASKS; task++) {
  const files = {
    "task.json": '{"rule": "exact"}',
    "prompt.md": `Is ${task} lucky?`,
    "hidden/gold.json": '{"answer": "yes"}',
  };
  mkdirSync(join(dir, `suite/t${task}/hidden`), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, `suite/t${task}`, name), text);
}

// Every reply is about 1 kB, and none is like another.
let replies = 0;
const provider = createServer((request, response) => {
  const reasoning = Array.from({ length: 90 }, (_, word) => (((replies + 1) * 7919 + word) ** 2).toString(36)).join(
    " ",
  );
  const message = { role: "assistant", content: `${reasoning}\n\n\`\`\`\n${replies++ % 3 ? "yes" : "no"}\n\`\`\`` };
  const reply = {
    choices: [{ index: 0, message, finish_reason: "stop" }],
    usage: { prompt_tokens: 50, completion_tokens: 300 },
  };
  request.resume().on("end", () => response.setHeader("content-type", "application/json").end(JSON.stringify(reply)));
});
await once(provider.listen(0, "127.0.0.1"), "listening");
const model = ["--model", "llamacpp/scripted", "--base-url", `http://127.0.0.1:${provider.address().port}/v1`];
const { stdout } = await run(
  "ralph",
  "eval",
  "suite",
  "--trials",
  TRIALS,
  ...model,
  "--jobs",
  16,
  "--out",
  "experiment",
);
provider.close();
console.log(stdout.split("\n")[0]);

async function timed(what, work) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const began = performance.now();
    await work();
    times.push(((performance.now() - began) / 1000).toFixed(2));
  }
  console.log(`${what}: ${times.join(", ")} s`);
}

await timed("build", () => run("spine", "report", "experiment", "--to", "report.html"));
console.log(`size: ${(statSync(join(dir, "report.html")).size / 1e6).toFixed(1)} MB`);
const { findProgram } = await loadSource("shell/toolchains.ts");
const browser = await chromium.launch({ executablePath: findProgram("chromium") });
let page;
await timed("open, up to the first frame after the page's script", async () => {
  page = await browser.newPage();
  await page.goto(`file://${dir}/report.html`);
  await page.evaluate("new Promise(requestAnimationFrame)");
});
await timed("open a run", async () => {
  await page.locator("#tasks-by-harness .mark").first().click();
  await page.locator("dialog[open] .verdict").waitFor();
  await page.keyboard.press("Escape");
});
await browser.close();
if (process.argv.includes("--keep")) console.log(dir);
else rmSync(dir, { recursive: true });
