import { basename, relative } from "node:path";
import * as z from "zod";
import { oneshotAgent } from "../../agents/oneshot/agent.js";
import { userAgent } from "../../agents/registry.js";
import { needsOf, requireAgent } from "../../agents/requirements.js";
import { toolsAgent } from "../../agents/tools/agent.js";
import type { DraftContext, ExperimentDraft } from "../../experiment/draft.js";
import { freeze } from "../../experiment/freeze.js";
import { type HarnessWithOrigin, harnessNamed } from "../../experiment/harness-source.js";
import type { Settings } from "../../experiment/settings.js";
import { storeHarness } from "../../harness/harness.js";
import { didYouMean, InputError } from "../../input/error.js";
import { check } from "../../input/json.js";
import type { Drafted } from "../../record/contract.js";
import { type Holdout, idsOf } from "../../record/design.js";
import type { Slice } from "../../tasks/slice.js";
import { unitsOf } from "../../tasks/splits.js";
import { locateSuite, readSuite } from "../../tasks/suite.js";
import type { TaskContent } from "../../tasks/task.js";
import {
  fromEarlierOnSplits,
  inheritedSplitOf,
  requireTasksIn,
  splitsWithInherited,
} from "../shared/inherited-splits.js";
import { testOf } from "../shared/test-settings.js";
import type { CustomContract } from "./contract.js";
import type { UserMethod } from "./user-method.js";

const Callable = z.custom((value) => typeof value === "function", "expected a function");
const Declared = z.object({
  name: z.string().regex(/^[\w-]{1,60}$/, "expected up to 60 letters, digits and dashes"),
  version: z.int().min(1).optional(),
  params: z.record(z.string(), z.json()).optional(),
  asks: z.boolean().optional(),
  certifies: z.boolean().optional(),
  agent: Callable.optional(),
  run: Callable,
});

export function requireMethod(method: unknown, where: string): UserMethod {
  const checked = check(Declared, method);
  if (!checked.ok) throw new InputError(`${where}: expected a method, as { name, run }. ${checked.error}`);
  return method as UserMethod;
}

interface CustomRequest {
  readonly suite: string;
  readonly slice: Slice;
  /** Harness names, as `ralph compare` takes them. If there are none, the repository's instructions are used. */
  readonly harnesses: readonly string[];
  readonly params: Readonly<Record<string, unknown>>;
  /** Where the method came from, to say how to resume. */
  readonly file?: string;
  readonly out?: string | undefined;
}

export function draftCustom(
  method: UserMethod,
  given: CustomRequest,
  settings: Settings,
): ExperimentDraft<CustomContract> {
  const source = locateSuite(given.suite);
  const name = `${method.name}-${basename(source)}`;
  const params = paramsOf(method, given.params);
  if (method.agent && (settings.agent ?? settings.agentCmd))
    throw new InputError(`The method "${method.name}" brings its own agent, so name none.`);
  const twice = given.harnesses.find((each, index) => given.harnesses.indexOf(each) < index);
  if (twice) throw new InputError(`The harness ${twice} is named twice.`);
  return {
    name,
    async build(context) {
      const named: (HarnessWithOrigin & { name: string })[] = [];
      for (const label of given.harnesses.length > 0 ? given.harnesses : [undefined])
        named.push({
          name: label ?? "repository",
          ...(await harnessNamed(label, ".", context, given.out, settings.agent)),
        });
      const harnesses = named.map((each) => each.harness);
      const [harness, ...rivals] = harnesses;
      const suite = [...readSuite(source, context.blobs, given.slice)];
      const tasks = method.certifies ? suite : withoutSealed(named, suite, given.suite);
      const own = method.agent && { name: userAgent.name };
      if (own) requireAgent(own, needsOf(harnesses, tasks));
      const draft = { name, settings, source, tasks, harness, rivals, attempts: 1 };
      const common = await freeze(
        { ...draft, agent: own ? toolsAgent : oneshotAgent, roles: method.asks ? ["author"] : [] },
        context,
      );
      return {
        method: "custom",
        ...common,
        agent: own ?? common.agent,
        own: { name: method.name, version: method.version ?? 1, file: given.file && relative(context.dir, given.file) },
        params,
        holdout: method.certifies ? holdoutOf(named, tasks, common, context, given) : undefined,
        harnesses: named.map((each) => ({ name: each.name, harness: storeHarness(each.harness, context.blobs) })),
      };
    },
  };
}

function paramsOf(
  { name, params: defaults = {} }: UserMethod,
  given: CustomRequest["params"],
): Record<string, unknown> {
  for (const [key, value] of Object.entries(given)) {
    const known = Object.keys(defaults);
    if (!known.includes(key))
      throw new InputError(
        `The method "${name}" has no parameter "${key}".${didYouMean(key, known)} It has: ${known.join(", ") || "none"}.`,
      );
    if (defaults[key] !== null && typeof value !== typeof defaults[key])
      throw new InputError(
        `The parameter "${key}": expected a ${typeof defaults[key]}, but got ${JSON.stringify(value)}.`,
      );
  }
  return { ...defaults, ...given };
}

/** A champion's experiment may still keep its scorecard sealed, and a method must not see those tasks. */
function withoutSealed(
  named: readonly HarnessWithOrigin[],
  suite: readonly TaskContent[],
  name: string,
): TaskContent[] {
  const inheritedSplits = named.map((each) => inheritedSplitOf(each, suite));
  const sealed = new Set(
    idsOf(unitsOf(suite, 0).filter((unit) => inheritedSplits.some((splitOf) => splitOf(unit) === "scorecard"))),
  );
  if (sealed.size === suite.length)
    throw new InputError(`${name}: a champion's scorecard keeps these tasks sealed. Give others.`);
  return suite.filter(({ id }) => !sealed.has(id));
}

/** Pairs of runs on each validation task. */
const CERTIFYING_PAIRS = 3;

/** The splits are drawn as an evolution's are. The first harness is the one that a champion must beat. */
function holdoutOf(
  named: readonly HarnessWithOrigin[],
  tasks: readonly TaskContent[],
  common: Omit<Drafted, "method">,
  context: DraftContext,
  { suite, out }: CustomRequest,
): Holdout {
  const splits = splitsWithInherited(named, tasks, undefined, common.seed);
  requireTasksIn(splits, ["train", "validation"], suite);
  const { reuse } = fromEarlierOnSplits(common, context, { splits, harnesses: named, out });
  const origin = named[0]?.origin ?? { kind: "none", label: "none" };
  return { origin, splits, test: testOf({ margin: 0.1 }, "exact"), trials: CERTIFYING_PAIRS, maxCostRatio: 2, reuse };
}
