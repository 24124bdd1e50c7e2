import { existsSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { isWithin, systemFolders } from "../../../shell/toolchains.js";
import { InputError } from "../../input/error.js";
import { listed } from "../../record/words.js";
import { missingIn, withheldIn } from "./clues.js";
import { sandboxRegressions } from "./difference.js";
import type { LeftOut } from "./left-out.js";
import { type JudgeTrial, type Observed, readInSandbox } from "./readings.js";

/** One kind of thing that the sandbox keeps from the judge. */
interface PossibleCause {
  readonly names: readonly string[];
  /** The same trial, with these things granted to the judge. */
  granting(names: readonly string[]): JudgeTrial;
  advice(names: readonly string[]): string;
}

/**
 * Explains why a judge does worse in the sandbox, and what to do. A flag is recommended only after a trial with it has
 * done better.
 */
export async function nameMissing(
  trial: JudgeTrial,
  leftOut: LeftOut,
  inside: Observed,
  outside: Observed,
): Promise<string> {
  const regressions = sandboxRegressions(inside, outside);
  // After a time-out nothing is tried, as each trial could take the whole time limit again.
  for (const cause of inside.silence === "timed out" ? [] : possibleCausesOf(trial, leftOut, inside.text)) {
    const regressionsWith = async (names: readonly string[]) => {
      try {
        return sandboxRegressions(await readInSandbox(cause.granting(names)), outside);
      } catch (error) {
        if (!(error instanceof InputError) || trial.interrupt.aborted) throw error;
        return regressions; // It cannot be granted, as the network cannot under sandbox-runtime.
      }
    };
    const mentioned = cause.names.filter((name) => inside.text.includes(basename(name)));
    for (const names of mentioned.length < cause.names.length ? [mentioned, cause.names] : [mentioned]) {
      const least = names.length > 0 ? await regressionsWith(names) : regressions;
      if (least < regressions)
        return cause.advice(await fewest(names, async (some) => (await regressionsWith(some)) <= least));
    }
  }
  const inHome = pathsIn(inside.text).flatMap((path) => SANDBOX_HOME.exec(path)?.[1] ?? []);
  const own = inHome.find((path) => existsSync(join(homedir(), path)));
  const item = missingIn(inside.text);
  return (
    withheldIn(inside.text) ??
    (own && `It needs ~/${own}, and the sandbox's home is empty. Show it with --mount, and name it under "env".`) ??
    `${item ? `It lacks ${item.missing}. ` : ""}The sandbox has no network, no .git and an empty home; see --mount, --include, --judge-network and --judge-timeout.`
  );
}

function possibleCausesOf(trial: JudgeTrial, { root, files, variables }: LeftOut, output: string): PossibleCause[] {
  const { goal, settings } = trial;
  const notOutside = [root, "/proc", "/dev", "/sys", "/run", ...systemFolders()];
  const isOutside = (path: string) =>
    existsSync(path) &&
    !notOutside.some((folder) => isWithin(folder, path)) &&
    ![root, homedir(), tmpdir()].some((folder) => isWithin(path, folder));
  return [
    {
      names: files,
      granting: (names) => ({ ...trial, goal: { ...goal, include: [...goal.include, ...names] } }),
      advice: (names) =>
        `It needs ${listed(names)}, which the sandbox leaves out as ignored or secret. If a build makes that, put the build in the judge, so that it holds the agent's change. Otherwise pass --include, or list it under "include" in ralph.json.`,
    },
    {
      names: pathsIn(output).filter(isOutside).slice(0, MAX_PATHS),
      granting: (names) => ({ ...trial, settings: { ...settings, mount: [...(settings.mount ?? []), ...names] } }),
      advice: (names) => `It needs ${listed(names)}, outside the repository. Show it with --mount.`,
    },
    {
      names: Object.keys(variables).filter((name) => /^[A-Za-z]\w*$/.test(name) && !SET_BY_SANDBOX.test(name)),
      granting(names) {
        const granted = Object.entries(variables).filter(([name]) => names.includes(name));
        return { ...trial, goal: { ...goal, env: { ...Object.fromEntries(granted), ...goal.env } } };
      },
      advice: (names) => `It needs the variable ${listed(names)}. Set it under "env" in ralph.json.`,
    },
    {
      names: settings.judgeNetwork ? [] : ["the network"],
      granting: () => ({ ...trial, settings: { ...settings, judgeNetwork: true } }),
      advice: () =>
        'It needs the network, or a server on this machine. Pass --judge-network, or start the server under "services" in ralph.json.',
    },
  ];
}

const MAX_PATHS = 32;
const SET_BY_SANDBOX =
  /^(PATH|HOME|TMPDIR|(OLD)?PWD|RALPH_\w+|NODE_CHANNEL_\w+|XDG_\w+|GO(PATH|(MOD)?CACHE)|(CARGO|COREPACK)_HOME)$/;
const SANDBOX_HOME = /(?:^\/run|\/room-\w+)\/home\/(.+)/;

const pathsIn = (output: string): string[] => [...new Set(output.match(/(?<![\w.:/-])(\/[\w.@+-]*[\w@+-])+/g))];

/** Halves the list for as long as one half is enough. */
async function fewest(
  names: readonly string[],
  areEnough: (names: readonly string[]) => Promise<boolean>,
): Promise<readonly string[]> {
  const middle = Math.ceil(names.length / 2);
  for (const half of names.length > 1 ? [names.slice(0, middle), names.slice(middle)] : [])
    if (await areEnough(half)) return fewest(half, areEnough);
  return names;
}
