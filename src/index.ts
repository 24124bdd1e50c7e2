export type { SpineEvent } from "../spine/chain.js";
export { SpineError } from "../spine/error.js";
export type { Verification } from "../spine/verify.js";
export { InputError } from "./input/error.js";
export type { Certified, Json, Lab } from "./lab/lab.js";
export type { ListedTask as Task } from "./lab/listed-task.js";
export type { NamedHarness as Harness } from "./lab/named-harness.js";
export type { Message } from "./lab/transcripts.js";
export {
  type ExperimentOptions,
  experiment,
  type Probe,
  type ProbeOptions,
  probe,
  type Readout,
  type Result,
  type ResumeOptions,
  replay,
  resume,
} from "./library/experiments.js";
export { type Format, importTasks, type TaskDraft } from "./library/formats.js";
export type { Run, Submission } from "./library/results.js";
export { openSpine, readBlob, readSpine, report, type Spine, verifySpine } from "./library/spines.js";
export type { UserAgent as Agent, UserJob as Job } from "./methods/custom/agent-types.js";
export type { Params, UserContract as Contract, UserMethod as Method } from "./methods/custom/user-method.js";
export { defineStep, type StepType } from "./record/method-steps.js";
export type { Spend } from "./record/spend.js";
export { type Bets, betsFor, type Difference, lowerBound, upperBound, Wealth } from "./stats/betting.js";
export { Draws } from "./stats/draws.js";
export { bootstrap, pairedInterval, rateInterval, signFlip } from "./stats/paired.js";
export { passAll, passAt } from "./stats/passes.js";
export { detectableGain, tasksToDetect } from "./stats/power.js";
