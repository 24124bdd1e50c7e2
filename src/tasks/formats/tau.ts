import * as z from "zod";
import type { Store } from "../../../shell/tree.js";
import { InputError } from "../../input/error.js";
import { readRecords } from "../../input/records.js";
import { DATABASE_FILE } from "../environments/service.js";
import { RecordsState } from "../rules/records.js";
import { type Format, Id, type ImportContext, type Made, treeOf } from "./format.js";
import { asInputError, type Calls, hiddenOf, STATE_FILE, stateAfter } from "./hosted.js";
import { trajectories } from "./tau-answers.js";
import { domainFolder, readDomain } from "./tau-domain.js";

const Arguments = z.record(z.string(), z.unknown());

const FirstTask = z.object({
  instruction: z.string().trim().min(1),
  actions: z.array(z.object({ name: z.string(), kwargs: Arguments })),
  outputs: z.array(z.string()).default([]),
});

/** A trajectory of the first version, which holds its task; a task of the second; or a first-version task by itself. */
const TaskRecord = z.object({
  task_id: Id.optional(),
  id: Id.optional(),
  info: z.object({ task: FirstTask.optional() }).optional(),
  ...FirstTask.partial().shape,
  user_scenario: z
    .object({
      persona: z.string().nullish(),
      instructions: z.union([z.string(), z.record(z.string(), z.string().nullable())]),
    })
    .optional(),
  initial_state: z.unknown().optional(),
  evaluation_criteria: z
    .object({
      actions: z.array(z.object({ name: z.string(), arguments: Arguments })).nullish(),
      communicate_info: z.array(z.string()).nullish(),
      nl_assertions: z.array(z.string()).nullish(),
      reward_basis: z.array(z.string()).default(["DB", "COMMUNICATE"]),
    })
    .optional(),
});

interface Wanted {
  readonly version: 1 | 2;
  readonly brief: string;
  readonly calls: Calls;
  readonly says: readonly string[];
}

/** tau-bench's airline and retail, and tau2's retail. A file of trajectories gives both the tasks and the answers. */
export const tau: Format = {
  flags: ["domain"],
  async *read(file, context) {
    const seen = new Set<string>();
    for await (const { where, value } of readRecords(file, TaskRecord, { under: "tasks" })) {
      const id = value.task_id ?? value.id;
      // A trajectory that ended in an error holds no task. Another trial may.
      if (value.info && !value.info.task) continue;
      if (id !== undefined && seen.has(id)) continue;
      if (id !== undefined) seen.add(id);
      const wanted = wantedBy(value, where);
      const folder = await context.once(`folder ${file}`, async () => domainFolder(file, context));
      const { domain } = await context.once(folder, () => readDomain(folder));
      const tags = [domain, ...("skipped" in wanted ? [] : [wanted.calls.at(-1)?.[0] ?? "no_call"])];
      yield {
        where,
        id,
        prefix: domain,
        tags,
        make: (store) => ("skipped" in wanted ? wanted : customerTask(wanted, folder, store, context)),
      };
    }
  },
  answers: trajectories,
};

function wantedBy(record: z.infer<typeof TaskRecord>, where: string): Wanted | { skipped: string } {
  const first = record.info?.task ?? FirstTask.safeParse(record).data;
  if (first)
    return {
      version: 1,
      brief: first.instruction,
      calls: first.actions.map(({ name, kwargs }) => [name, kwargs]),
      says: first.outputs,
    };
  const { user_scenario: scenario, evaluation_criteria: criteria } = record;
  if (!scenario || !criteria)
    throw new InputError(
      `${where}: expected "info.task", or "user_scenario" and "evaluation_criteria". Is this the right format?`,
    );
  const basis = criteria.reward_basis.filter((check) => check !== "NL_ASSERTION" || criteria.nl_assertions?.length);
  if (basis.includes("NL_ASSERTION")) return { skipped: "a model must judge its assertions" };
  if (!basis.includes("DB") || basis.some((check) => check !== "DB" && check !== "COMMUNICATE") || record.initial_state)
    return { skipped: "it needs checks or a first state that only tau2's own code has" };
  const { instructions, persona } = scenario;
  const parts = Object.entries(
    typeof instructions === "string" ? { instructions, persona } : { ...instructions, persona },
  )
    .filter(([title, text]) => title !== "domain" && text && text !== ".")
    .map(([title, text]) => `${title.replaceAll("_", " ")}: ${text}`);
  return {
    version: 2,
    brief: parts.join("\n"),
    calls: (criteria.actions ?? []).map((action) => [action.name, action.arguments]),
    says: basis.includes("COMMUNICATE") ? (criteria.communicate_info ?? []) : [],
  };
}

async function customerTask(
  { version, brief, calls, says }: Wanted,
  folder: string,
  store: Store,
  context: ImportContext,
): Promise<Made> {
  const { domain, tables, policy } = await context.once(folder, () => readDomain(folder));
  if (version === 2 && domain === "airline")
    return { skipped: "tau2's airline has other tools than the first version's" };
  const base = await context.once(`${folder} ${version}`, async () =>
    treeOf(context.shared, { [DATABASE_FILE]: JSON.stringify({ ...tables, transferEnds: version === 1 }) }),
  );
  const environmentContext = { workspace: base, store: context.shared, interrupt: context.interrupt };
  const state = await stateAfter(domain, environmentContext, calls).catch((error) => asInputError(folder, error));
  const { changes } = RecordsState.parse(JSON.parse(state));
  if (Object.keys(changes).length === 0 && says.length === 0)
    context.note("nothing is to change or be said, so an agent that only talks passes");
  const closing = [
    { role: "assistant", content: ["Done.", ...says].join(" ") },
    { role: "user", content: "###STOP###" },
  ];
  const unending = calls.filter(([name]) => name !== "transfer_to_human_agents");
  return {
    prompt: policy,
    base,
    settings: {
      environment: domain,
      customer: brief,
      turns: version === 1 ? 30 : 100,
      rule: "records",
      write: [STATE_FILE],
    },
    hidden: hiddenOf(store, { changes, says }, unending, closing),
  };
}
