import { askMethod } from "./ask/method.js";
import { checkMethod } from "./check/method.js";
import { cohortMethod } from "./cohort/method.js";
import { compareMethod } from "./compare/method.js";
import { customMethod } from "./custom/method.js";
import type { MethodDefinition } from "./define.js";
import { evalMethod } from "./eval/method.js";
import { evolveMethod } from "./evolve/method.js";
import { labelFreeMethod } from "./label-free/method.js";
import { matrixMethod } from "./matrix/method.js";
import { mineMethod } from "./mine/method.js";
import { probeMethod } from "./probe/method.js";
import { runMethod } from "./run/method.js";

/** The built-in methods, in the order of the help. A new one is a folder, and one line here. */
export const METHODS: readonly MethodDefinition[] = [
  runMethod,
  askMethod,
  evalMethod,
  compareMethod,
  evolveMethod,
  labelFreeMethod,
  matrixMethod,
  cohortMethod,
  probeMethod,
  customMethod,
  mineMethod,
  checkMethod,
];
