import type { Method } from "../lab/lab.js";
import { ask } from "./ask.js";
import { check } from "./check.js";
import { cohort } from "./cohort/cohort.js";
import { compare } from "./compare/compare.js";
import { evaluate } from "./eval.js";
import { evolve } from "./evolve/evolve.js";
import { labelFree } from "./label-free/label-free.js";
import { matrix } from "./matrix/matrix.js";
import { mine } from "./mine/mine.js";
import { probe } from "./probe/probe.js";
import { run } from "./run/run.js";

/** The method that a contract names. */
export const method: Method = (contract, lab) => {
  switch (contract.method) {
    case "run":
      return run(contract, lab);
    case "eval":
      return evaluate(contract, lab);
    case "check":
      return check(contract, lab);
    case "mine":
      return mine(contract, lab);
    case "cohort":
      return cohort(contract, lab);
    case "compare":
      return compare(contract, lab);
    case "ask":
      return ask(contract, lab);
    case "label-free":
      return labelFree(contract, lab);
    case "probe":
      return probe(contract, lab);
    case "matrix":
      return matrix(contract, lab);
    case "evolve":
      return evolve(contract, lab);
  }
};
