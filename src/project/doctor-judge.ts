import { testsOf } from "../../shell/reports/result.js";
import { verdictOf } from "../../shell/verdict.js";
import type { Settings } from "../experiment/settings.js";
import { InputError } from "../input/error.js";
import type { Goal } from "../methods/run/draft.js";
import { describeVerdict, listed, outputTail } from "../record/words.js";
import { detectCommands } from "./detect-commands.js";
import { missingIn } from "./judge-check/clues.js";
import { brokenBySandbox, isGreen, sandboxRegressions, skippedBySandbox } from "./judge-check/difference.js";
import { findLeftOut, MAX_COPIED_GB } from "./judge-check/left-out.js";
import { nameMissing } from "./judge-check/missing.js";
import { type JudgeTrial, type Observed, readInSandbox, readOutside } from "./judge-check/readings.js";
import { withoutStyleChecks } from "./style-checks.js";

export type Request = Omit<Goal, "judge"> & { judge?: string | undefined };

/** A run can go ahead, but the user should know this first. */
export interface Warning {
  readonly warning: string;
}

/** Runs the judge in the sandbox and, unless its tests pass there, outside too. What would stop a run is thrown. */
export async function tryJudge(
  request: Request,
  { sandbox, mount, judgeTimeout, judgeNetwork, keyVariable }: Settings,
  interrupt: AbortSignal,
): Promise<string | Warning> {
  const { judge } = request;
  if (!judge) throw new InputError('There is no judge. Run "ralph init", or pass --judge "COMMAND".');
  const goal = { ...request, judge };
  const trial = { goal, settings: { sandbox, mount, judgeTimeout, judgeNetwork, agentCmd: "true" }, interrupt };
  const inside = await readInSandbox(trial);
  if (isGreen(inside) && testsOf(inside, "pass").length > 0) return assess(trial, inside, "");

  // Outside, a service would take a port of this machine, and the tests could reach the user's own server in its place.
  if (goal.services?.length) return assess(trial, inside, " It was not run outside the sandbox, as it has services.");
  const leftOut = await findLeftOut(trial, keyVariable);
  if (!leftOut.extras)
    return assess(trial, inside, ` It was not run outside the sandbox, as its dependencies pass ${MAX_COPIED_GB} GB.`);
  const outside = await readOutside(trial, leftOut.extras, leftOut.variables);

  if (sandboxRegressions(inside, outside) > 0) {
    const again = inside.silence === "timed out" ? inside : await readInSandbox(trial);
    if (sandboxRegressions(again, outside) === 0)
      return { warning: `"${judge}" is flaky. At first it ${outcomeOf(inside)}. Then it ${outcomeOf(again)}.` };
    const broken = brokenBySandbox(again, outside);
    const isNamed = testsOf(again, "fail").length > 0 && broken.length > 0;
    const evidence = isNamed
      ? `Only there do these fail or not run: ${listed(broken, 3)}.`
      : `It says: ${tailOf(again)}.`;
    throw new InputError(
      `In the sandbox, "${judge}" ${outcomeOf(again, false)}. ${evidence} Outside, it ${outcomeOf(outside, false)}. ${await nameMissing(trial, leftOut, again, outside)}`,
    );
  }
  const found = assess(trial, inside, " It does no better outside the sandbox.");
  const skipped = skippedBySandbox(inside, outside);
  if (skipped.length === 0 || typeof found !== "string") return found;
  return { warning: `"${judge}" ${outcomeOf(inside)}. Only the sandbox skips ${listed(skipped, 3)}.` };
}

/** What a reading says by itself. `comparison` is a sentence about the run outside. */
function assess({ goal }: JudgeTrial, reading: Observed, comparison: string): string | Warning {
  const summary = `"${goal.judge}" ${outcomeOf(reading)}.${comparison}`;
  const results = reading.report?.results ?? [];
  const isLoaded = !results.some(({ kind, status }) => kind === "load" && status === "fail");
  const ranTests = testsOf(reading, "pass", "fail").length > 0;
  const clue = isGreen(reading) ? undefined : missingIn(reading.text);
  if (ranTests && !reading.silence && (isLoaded || !clue)) {
    const testsOnly = withoutStyleChecks(goal.folder, goal.judge);
    return testsOnly
      ? {
          warning: `${summary} It checks style before it runs the tests. That can stop it at a drafted test, at the failing test which ralph adds to catch cheats, and at older commits when you mine tasks. To leave style out, set "judge" in ralph.json to ${JSON.stringify(testsOnly)}`,
        }
      : summary;
  }

  const says = reading.text.trim() ? ` It says: ${tailOf(reading)}.` : "";
  const lacks = clue ? ` It lacks ${clue.missing}.` : "";
  if (reading.silence || (clue && !clue.mayBeTheGoal)) {
    const { setup } = detectCommands(goal.folder, goal.judge);
    throw new InputError(
      `${summary}${says}${lacks} Check the command, and that your dependencies are ${setup ? `installed: ${setup}` : "installed or downloaded"}. The sandbox has no network; see --mount, --include, --judge-network and --judge-timeout.`,
    );
  }
  if (reading.report && !results.some(({ status }) => status === "fail") && !goal.writeTests)
    throw new InputError(`${summary}${says} Its runner ran no named test. Check the command's paths and filters.`);
  if (clue) return { warning: `${summary}${lacks} Unless the agent is to write that, install or build it first.` };
  if (!isLoaded) return { warning: `${summary}${says} Its tests are not known until they load.` };
  return {
    warning: `${summary}${isGreen(reading) ? "" : says} It names no test, so its exit code alone decides, and code that exits early can pass. If it runs tests, have it print TAP or write JUnit XML.`,
  };
}

function outcomeOf(reading: Observed, withNames = true): string {
  const verdict = verdictOf(reading, reading);
  return reading.silence ?? `is ${verdict.green ? "green" : "red"}: ${describeVerdict(verdict, withNames)}`;
}

const tailOf = ({ text }: Observed): string => JSON.stringify(outputTail(text));
