import { testScriptIn } from "./commands/node.js";
import { ProjectFiles } from "./commands/project-files.js";

const CHECKS_STYLE = /\b(lint|format|\w*fmt|prettier|eslint|biome|standard|xo|ruff|black|flake8)\b/;
const RUNS_TESTS = /\b(vitest|jest|mocha|ava|tap|pytest|test)\b(?!:(types?|lint|format))/;

/**
 * The judge without the checks of style that it runs before its tests, if it has any. A tripwire or a drafted test may fail
 * such a check, and no agent may edit those.
 */
export function withoutStyleChecks(folder: string, judge: string): string | undefined {
  const script = /^(npm|pnpm|yarn)( run)? test$/.test(judge) ? testScriptIn(new ProjectFiles(folder)) : undefined;
  const steps = (script ?? judge).split("&&").map((step) => step.trim());
  const tests = steps.findLastIndex((step) => RUNS_TESTS.test(step) && !CHECKS_STYLE.test(step));
  const checks = steps.filter((step, index) => index < tests && CHECKS_STYLE.test(step));
  if (checks.length === 0) return undefined;
  // Only a script has the programs of node_modules on its PATH.
  const path = script ? "PATH=$PWD/node_modules/.bin:$PATH; " : "";
  return path + steps.filter((step) => !checks.includes(step)).join(" && ");
}
