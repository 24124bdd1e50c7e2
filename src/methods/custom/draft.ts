import { basename, relative } from "node:path";
import * as z from "zod";
import { oneshotAgent } from "../../agents/oneshot/agent.js";
import { userAgent } from "../../agents/registry.js";
import { needsOf, requireAgent } from "../../agents/requirements.js";
import { toolsAgent } from "../../agents/tools/agent.js";
import type { ExperimentDraft } from "../../experiment/experiment.js";
import { freeze } from "../../experiment/freeze.js";
import { harnessNamed } from "../../experiment/harness-source.js";
import type { Settings } from "../../experiment/settings.js";
import { storeHarness } from "../../harness/harness.js";
import { didYouMean, InputError } from "../../input/error.js";
import { check } from "../../input/json.js";
import type { Slice } from "../../tasks/slice.js";
import { locateSuite, readSuite } from "../../tasks/suite.js";
import type { Method } from "./types.js";

const Callable = z.custom((value) => typeof value === "function", "expected a function");
const Declared = z.object({
  name: z.string().regex(/^[\w-]{1,60}$/, "expected up to 60 letters, digits and dashes"),
  version: z.int().min(1).optional(),
  params: z.record(z.string(), z.json()).optional(),
  asks: z.boolean().optional(),
  agent: Callable.optional(),
  run: Callable,
});

export function requireMethod(method: unknown, where: string): Method {
  const checked = check(Declared, method);
  if (!checked.ok) throw new InputError(`${where}: expected a method, as { name, run }. ${checked.error}`);
  return method as Method;
}

interface Customising {
  readonly suite: string;
  readonly slice: Slice;
  /** As `ralph compare` names them. With none, it is the repository's instructions. */
  readonly harnesses: readonly string[];
  readonly params: Readonly<Record<string, unknown>>;
  /** Where the method came from, to say how to resume. */
  readonly file?: string;
}

export function draftCustom(method: Method, given: Customising, settings: Settings): ExperimentDraft {
  const source = locateSuite(given.suite);
  const name = `${method.name}-${basename(source)}`;
  const params = paramsOf(method, given.params);
  if (method.agent && (settings.agent ?? settings.agentCmd))
    throw new InputError(`The method "${method.name}" brings its own agent, so name none.`);
  const twice = given.harnesses.find((each, index) => given.harnesses.indexOf(each) < index);
  if (twice) throw new InputError(`The harness ${twice} is named twice.`);
  return {
    name,
    async draw(context) {
      const named = [];
      for (const label of given.harnesses.length > 0 ? given.harnesses : [undefined])
        named.push({
          name: label ?? "repository",
          ...(await harnessNamed(label, ".", context, undefined, settings.agent)),
        });
      const harnesses = named.map((each) => each.harness);
      const [harness, ...rivals] = harnesses;
      const tasks = [...readSuite(source, context.blobs, given.slice)];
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
        harnesses: named.map((each) => ({ name: each.name, harness: storeHarness(each.harness, context.blobs) })),
      };
    },
  };
}

function paramsOf({ name, params: defaults = {} }: Method, given: Customising["params"]): Record<string, unknown> {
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
