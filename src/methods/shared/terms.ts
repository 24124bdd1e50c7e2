import { isDeepStrictEqual } from "node:util";
import { DEFAULT_RESOURCES } from "../../../shell/resources.js";
import { sorted } from "../../../shell/tree.js";
import { isObject } from "../../input/json.js";
import type { Contract } from "../../record/contract.js";
import { fingerprint } from "../../stats/draws.js";
import { identityOf } from "../../tasks/splits.js";
import type { Task } from "../../tasks/task.js";

/** Parts of a contract in the words of an experiment file, and how two of them differ. */

/** The limits that shape a run's result. */
export const limitTerms = ({
  attempts,
  turns,
  timeoutS,
  judgeTimeoutS,
  runMaxUsd,
  runMaxTokens,
  script,
}: Contract["limits"]) => ({
  attempts,
  turns,
  timeout: timeoutS,
  judgeTimeout: judgeTimeoutS,
  runMaxUsd,
  runMaxTokens,
  script,
});

/** A task's terms. Its hash is not used, as that covers dependencies, which a dry run does not install. */
export const taskTerms = (task: Task) => ({
  ...task.settings,
  content: fingerprint(identityOf({ ...task, settings: { judge: "" } }), sorted(task.solution), sorted(task.notes)),
});

/** The terms as the spine would hold them, which is without what is undefined. */
export const asStored = (terms: object): object => JSON.parse(JSON.stringify(terms));

/** A phrase for each term that differs. */
export function changesIn(was: unknown, now: unknown, path: readonly string[]): string[] {
  if (isDeepStrictEqual(was, now)) return [];
  if (isObject(was) && isObject(now)) {
    const keys = was.method === now.method ? new Set([...Object.keys(was), ...Object.keys(now)]) : ["method"];
    return [...keys].flatMap((key) => changesIn(was[key], now[key], [...path, key]));
  }
  const name = path.join(".");
  if (was === undefined || now === undefined) return [`${name} is ${was === undefined ? "new" : "gone"}`];
  const [from = "", to = ""] = [was, now].map((value) => JSON.stringify(value));
  return [
    from.length + to.length > 120 || path.at(-1) === "content"
      ? `${name} differs`
      : `${name} was ${from} and is now ${to}`,
  ];
}

export const sandboxTerms = ({ resources = DEFAULT_RESOURCES, ...rest }: Contract["sandbox"]) => ({
  ...rest,
  ...resources,
  hidden: undefined,
});
