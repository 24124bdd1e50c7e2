export type { SpineEvent } from "../spine/chain.js";
export { SpineError } from "../spine/error.js";
export type { Verification } from "../spine/verify.js";
export { InputError } from "./input/error.js";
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
export { openSpine, readSpine, report, type Spine, verifySpine } from "./library/spines.js";
export type {
  Agent,
  Contract,
  Harness,
  Job,
  Json,
  Lab,
  Method,
  Params,
  Run,
  Spend,
  Submission,
  Task,
} from "./methods/custom/types.js";
export { type Bets, betsFor, type Difference, lowerBound, upperBound, Wealth } from "./stats/betting.js";
export { Draws } from "./stats/draws.js";
export { bootstrap, pairedInterval, rateInterval, signFlip } from "./stats/paired.js";
export { passAll, passAt } from "./stats/passes.js";
export { detectableGain, tasksToDetect } from "./stats/power.js";
