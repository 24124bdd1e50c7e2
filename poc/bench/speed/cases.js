import { readFileSync } from "node:fs";
import { join } from "node:path";
import { evaluated, medians, options, provider, questions, row, seconds, suiteOf, timed, write } from "./rig.js";

const CASES = 1000;
const { url, flags } = await provider();
const suite = await suiteOf(CASES);
const installed = join(options.promptfoo, "node_modules");
write({
  "promptfoo.json": {
    prompts: ["{{question}}"],
    providers: [{ id: "openai:chat:bench", config: { apiBaseUrl: url, apiKey: "none" } }],
    tests: questions(CASES).map(({ question, answer }) => ({
      vars: { question },
      assert: [{ type: "equals", value: `Answer: ${answer}` }],
    })),
  },
});
const quiet = Object.fromEntries(
  ["TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION"].map((each) => [`PROMPTFOO_DISABLE_${each}`, "1"]),
);

// promptfoo exits with an error unless every case passes.
const evalFlags = ["eval", "-c", "promptfoo.json", "-j", 4, "--no-cache", "--no-table", "--no-progress-bar"];
const [ours, theirs] = await medians(
  3,
  async () => (await evaluated(suite, CASES, ...flags, "--jobs", 4)).cpu,
  async (round) =>
    (await timed([join(installed, ".bin/promptfoo"), ...evalFlags], { ...quiet, PROMPTFOO_CONFIG_DIR: `pf-${round}` }))
      .cpu,
);
const { version } = JSON.parse(readFileSync(join(installed, "promptfoo/package.json"), "utf8"));
row(
  "1,000 answer-matched cases, 4 at a time: CPU",
  seconds(ours),
  `promptfoo ${version}: ${seconds(theirs)}`,
  ours / theirs,
  { most: 0.25 },
);
