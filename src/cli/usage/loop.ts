import { exampleModel } from "../../models/providers.js";
import {
  APPROVE_FLAG,
  CUSTOMER_FLAGS,
  numeric,
  PER_RUN_FLAGS,
  RUN_FLAGS,
  SLICE_FLAGS,
  text,
  toggle,
} from "../flags.js";
import type { Command } from "./command.js";
import { SHARED, SUITE } from "./shared.js";

const OF_JUDGES = ["attempts", "judge-timeout", "judge-network", "protect", "allow"];
const WITHOUT_JUDGE = Object.fromEntries(Object.entries(SHARED).filter(([flag]) => !OF_JUDGES.includes(flag)));

export const LOOP_COMMANDS: readonly Command[] = [
  {
    synopsis: "run <goal>",
    describe: "the loop, in this repository; on green the change is applied",
    positionals: { goal: { type: "string", describe: "what the agent is to do" } },
    flags: {
      "write-tests": toggle("first have the agent draft failing tests, for you to approve"),
      ...APPROVE_FLAG,
      learn: toggle("start from this repository's last green harness and its rules, and hand on a green"),
      ...RUN_FLAGS,
      ...SHARED,
    },
    examples: [`ralph run 'Fix the date parser' --judge 'npm test' --model ${exampleModel("anthropic")} --max-usd 2`],
    run: async (argv) => (await import("../ralph-commands.js")).run(argv),
  },
  {
    synopsis: "ask <question>",
    describe: "put one question to an agent, by default the script agent, with no judge",
    positionals: { question: { type: "string", describe: "what the agent is to answer" } },
    flags: { input: text("a text file of any length that the question is about"), ...WITHOUT_JUDGE, ...PER_RUN_FLAGS },
    examples: ["ralph ask 'How many of these reviews are angry?' --input reviews.txt --model ollama/qwen3"],
    run: async (argv) => (await import("../ralph-commands.js")).ask(argv),
  },
  {
    synopsis: "eval <suite>",
    describe: "one harness over a suite, or answers that were made elsewhere",
    positionals: { suite: SUITE },
    flags: {
      trials: numeric("runs of each task (default: 1)"),
      answers: text("judge the answers in this file, in the form that the suite's benchmark uses, with no model"),
      ...SLICE_FLAGS,
      ...SHARED,
      ...PER_RUN_FLAGS,
      ...CUSTOMER_FLAGS,
    },
    examples: ["ralph eval house-rules --model sim --trials 3", "ralph eval ../humaneval --answers samples.jsonl"],
    run: async (argv) => (await import("../ralph-commands.js")).evaluate(argv),
  },
];
