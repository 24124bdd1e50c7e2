// A probe as a script: one prediction for each knob. Its argument is the folder to record in.
import { type Probe, probe } from "ralph-spine";

const KNOBS = ["shape", "attempts", "recallKinds", "recallCount", "compress", "beforeAttempt", "afterRed"] as const;

const declared: Probe = {
  name: "knobs",
  question: "Which knobs have ever changed an outcome?",
  tasks: "house-rules",
  model: "sim",
  channels: ["The task's prompt.", "The notes that the harness recalls.", "The judge's feedback, a count of tests."],
  arms: {
    facts: { role: "control", harness: "../recall-facts" },
    mutants: { cohort: { arms: ["gated-verbatim"], lineages: 4, generations: 10 } },
    noise: {
      role: "falsifier",
      cohort: { arms: ["gated-verbatim"], lineages: 2, generations: 8, catalog: "after-the-verdict" },
    },
  },
  predictions: [
    { says: "With the facts in view, most runs are green.", arm: "facts", atLeast: 0.5 },
    {
      says: "A knob that acts only after the verdict seldom flips a pair.",
      arm: "noise",
      measure: "flips",
      atMost: 0.4,
    },
    ...KNOBS.map((knob) => ({
      says: `${knob} flips a pair now and then.`,
      arm: "mutants",
      measure: `flips:${knob}` as const,
      atLeast: 0.02,
    })),
  ],
};

const { dir, predictions } = await probe(declared, { folder: import.meta.dirname, out: process.argv[2] });
for (const { mark, says } of predictions) console.log(`${mark}: ${says}`);
console.log(`spine report ${dir}`);
