import type { Method } from "../lab/lab.js";
import type { Contract, ContractOf } from "../record/contract.js";

/** Each is loaded only by the command that needs it. */
const METHODS: { readonly [Name in Exclude<Contract["method"], "custom">]: () => Promise<Method<ContractOf<Name>>> } = {
  run: async () => (await import("./run/run.js")).run,
  eval: async () => (await import("./eval/draft.js")).evaluate,
  check: async () => (await import("./check/run.js")).check,
  mine: async () => (await import("./mine/run.js")).mine,
  cohort: async () => (await import("./cohort/run.js")).cohort,
  compare: async () => (await import("./compare/run.js")).compare,
  ask: async () => (await import("./ask/draft.js")).ask,
  "label-free": async () => (await import("./label-free/run.js")).labelFree,
  probe: async () => (await import("./probe/run.js")).probe,
  matrix: async () => (await import("./matrix/run.js")).matrix,
  evolve: async () => (await import("./evolve/run.js")).evolve,
};

/** The method that a contract names. A spine never causes code to be loaded, so a user's own must be handed in. */
export const method: Method = async (contract, lab) => {
  if (contract.method === "custom") throw new Error("A user's own method was not handed in.");
  return ((await METHODS[contract.method]()) as Method)(contract, lab);
};
