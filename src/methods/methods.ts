import type { Method } from "../lab/lab.js";
import type { Contract, ContractOf } from "../record/contract.js";

/** Each is loaded only by the command that needs it. */
const METHODS: { readonly [Name in Exclude<Contract["method"], "custom">]: () => Promise<Method<ContractOf<Name>>> } = {
  run: async () => (await import("./run/run.js")).run,
  eval: async () => (await import("./eval.js")).evaluate,
  check: async () => (await import("./check.js")).check,
  mine: async () => (await import("./mine/mine.js")).mine,
  cohort: async () => (await import("./cohort/cohort.js")).cohort,
  compare: async () => (await import("./compare/compare.js")).compare,
  ask: async () => (await import("./ask.js")).ask,
  "label-free": async () => (await import("./label-free/label-free.js")).labelFree,
  probe: async () => (await import("./probe/probe.js")).probe,
  matrix: async () => (await import("./matrix/matrix.js")).matrix,
  evolve: async () => (await import("./evolve/evolve.js")).evolve,
};

/** The method that a contract names. A spine never causes code to be loaded, so a user's own must be handed in. */
export const method: Method = async (contract, lab) => {
  if (contract.method === "custom") throw new Error("A user's own method was not handed in.");
  return ((await METHODS[contract.method]()) as Method)(contract, lab);
};
