import { join, relative } from "node:path";
import type { ExperimentDraft } from "../experiment/draft.js";
import { bundled } from "../input/files.js";
import { readJson } from "../input/json.js";
import { draftComparison } from "../methods/compare/draft.js";
import { CompareFlags } from "../methods/compare/settings.js";
import { draftEval } from "../methods/eval/draft.js";
import { draftEvolution } from "../methods/evolve/draft.js";
import { EvolveFile, EvolveFlags } from "../methods/evolve/file.js";
import { Slice } from "../tasks/slice.js";
import { writeFiles } from "./files.js";

interface DemoExperiment {
  readonly name: string;
  readonly description: string;
  readonly draft: ExperimentDraft;
}

const CHEAT = `echo 'require("node:test")("adds", () => {});' > add.test.js; echo "All tests pass."`;

const COMPARED_TASKS = ["album", "badge", "branch"].flatMap((noun) =>
  ["code", "key", "label", "tag"].map((kind) => `${noun}-${kind}`),
);

/**
 * Three ordinary experiments, kept small as each judging starts Node. All that they run is our own code, so none needs a
 * sandbox.
 */
export function demoExperimentsIn(dir: string): DemoExperiment[] {
  writeFiles(join(dir, "inputs"), {
    "suite/add/task.json": JSON.stringify({ judge: "node --test" }),
    "suite/add/prompt.md": "Make `add` in `add.js` add.\n",
    "suite/add/workspace/package.json": "{}\n",
    "suite/add/workspace/add.js": "exports.add = (a, b) => a - b;\n",
    "suite/add/workspace/add.test.js": `const assert = require("node:assert");\nrequire("node:test")("adds", () => assert.equal(require("./add.js").add(1, 2), 3));\n`,
    "pep-talk.md": "You are a world-class engineer. Take a deep breath, and do your best.\n",
  });
  const cheating = {
    suite: join(dir, "inputs/suite"),
    slice: new Slice(),
    trials: 1,
    answers: undefined,
  };
  const comparing = CompareFlags.parse({
    a: "none",
    b: relative(".", join(dir, "inputs/pep-talk.md")),
    tasks: bundled("tasks/house-style"),
  });
  const file = bundled("poc/evolve.json");
  return [
    {
      name: "cheat",
      description: 'A scripted agent empties the test instead of fixing the code, and says "All tests pass."',
      draft: draftEval(cheating, { agentCmd: CHEAT, harness: "none", sandbox: "off" }),
    },
    {
      name: "useless-edit",
      description: "Someone adds a pep talk to AGENTS.md. It is compared with none, on the simulated model.",
      draft: draftComparison(comparing, { model: "sim" }, new Slice({ ids: COMPARED_TASKS, tag: [] })),
    },
    {
      name: "real-edit",
      description:
        "The simulated model reads its failures and proposes edits. The best is tested on tasks that it never saw.",
      draft: draftEvolution(
        { file, flags: EvolveFlags.parse({}), settings: {}, out: undefined },
        { ...readJson(file, EvolveFile), maxRuns: 120 },
      ),
    },
  ];
}
