import { z } from "zod";
import { Clock } from "../../shell/clock.js";
import { guard } from "../../shell/guard.js";
import { type Changes, EMPTY, overlay, type Store } from "../../shell/tree.js";
import type { Blobs, DocRef } from "../../spine/blobs.js";
import { Desk } from "../agents/desk.js";
import { targetOf } from "../agents/oneshot.js";
import { publicCommandOf, query, test } from "../agents/probes.js";
import { tool } from "../agents/toolbox.js";
import { type Harness, NO_HARNESS, storeHarness } from "../harness/harness.js";
import { loadChanges } from "../record/changes.js";
import type { Role } from "../record/contract.js";
import type { Decision } from "../record/decisions.js";
import type { Events, WorkEnding } from "../record/events.js";
import type { Spend } from "../record/spend.js";
import { Trace } from "../record/trace.js";
import { asTask, protectionsOf, type Task, type TaskContent } from "../tasks/task.js";
import { type Context, short } from "./context.js";
import type { Samples } from "./effects.js";
import { briefFor } from "./hooks.js";
import { furnishingFor } from "./job.js";
import { wave } from "./slots.js";
import { type Assignment, work } from "./work.js";

/** A task with nothing in it from which a verdict could be had. Only `blinded` makes one. */
export type BlindTask = Task & { readonly isBlind: true };

/** Settings are kept by name, so that a new one stays out until it is known to hold no gold. */
export function blinded(
  { id, prompt, workspace, notes, mountPoint, dependencies, settings }: TaskContent,
  blobs: Blobs,
): BlindTask {
  const { write, protect, allow, ignore, env, services, python, root } = settings;
  const kept = { write, protect, allow, ignore, env, services, python, root, probe: publicCommandOf(settings) };
  const content = {
    id,
    prompt,
    workspace,
    notes,
    mountPoint,
    dependencies,
    settings: kept,
    hidden: EMPTY,
    solution: EMPTY,
  };
  return { ...asTask(content, blobs), isBlind: true };
}

export interface Unjudged {
  readonly changes: Changes;
  readonly ending: WorkEnding;
  readonly said: string;
  readonly trace: Trace | undefined;
  readonly spend: Spend;
}

/** The tasks that a role may probe, by the names that it knows them by, each with the answers that it may try. */
export type Probeable = ReadonlyMap<
  string,
  { readonly task: BlindTask; readonly answers: ReadonlyMap<string, Changes> }
>;

/** A Lab that has no judge, and takes no task that has gold. */
export interface BlindLab {
  readonly store: Store;
  at(...place: (string | number)[]): BlindLab;
  /** From here down, runs on one task that make the same request get the same reply. */
  sharing(): BlindLab;
  solve(harness: Harness, task: BlindTask): Promise<Unjudged>;
  /** A role at work as an agent with tools, on a task that is made for it. */
  employ(role: Role, brief: TaskContent, probeable: Probeable): Promise<Unjudged>;
  refOf(harness: Harness): DocRef;
  wave: typeof wave;
  decide(decision: Decision): Promise<void>;
}

/** Runs a step's effect in a slot, and counts its cost. */
export type Working = (effect: () => Promise<Events["attempt.worked"]>) => Promise<Events["attempt.worked"]>;

export function blindLab(context: Context, place: string, working: Working, shared?: Samples): BlindLab {
  const { blobs, journal } = context;
  const done = async (harness: Harness, task: Task, more: Pick<Assignment, "samples" | "role">): Promise<Unjudged> => {
    const key = `${place}/${short(storeHarness(harness, blobs))}-${short(task.ref)}/1`;
    const brief = briefFor(harness, task, [], undefined, blobs);
    const assignment = {
      key,
      place,
      attempt: 1,
      harness,
      task,
      guard: guardOf(task, blobs),
      brief,
      from: EMPTY,
      isUnjudged: true,
    };
    const { changes, ending, said, trace, spend } = await working(() => work(context, { ...assignment, ...more }));
    return {
      ending,
      spend,
      changes: loadChanges(changes, blobs),
      said: blobs.text(said),
      trace: trace && Trace.parse(JSON.parse(blobs.text(trace))),
    };
  };
  return {
    store: blobs,
    wave,
    refOf: (harness) => storeHarness(harness, blobs),
    at: (...parts) => blindLab(context, [place, ...parts].filter((part) => part !== "").join("/"), working, shared),
    sharing: () => blindLab(context, place, working, { place: `${place}/samples`, drawn: new Map() }),
    decide: (decision) => journal.decide("decision.made", `${place}/${decision.kind}`, { decision }),
    solve: (harness, task) =>
      done(harness, task, { samples: shared && { ...shared, place: `${shared.place}/${task.id}` } }),
    employ: (name, brief, probeable) =>
      done(NO_HARNESS, blinded(brief, blobs), { role: { name, tools: { probe: probeTool(context, probeable) } } }),
  };
}

const guardOf = (task: Task, store: Store) =>
  guard({ ...protectionsOf(task), judge: task.settings.probe ?? "" }, task.workspace, EMPTY, store);

const probeTool = (context: Context, probeable: Probeable) =>
  tool(
    "Try something on one task, in that task's own sandbox: an SQL query on its database, or else its public test on one program's answer.",
    z.object({
      task: z.string().describe("such as T1"),
      query: z.string().nullish(),
      program: z.string().nullish().describe("the name of its folder"),
    }),
    async (asked) => {
      const { task, answers } = probeable.get(asked.task.toUpperCase()) ?? {};
      if (!task || !answers) return `Error: the tasks are ${[...probeable.keys()].join(", ")}.`;
      const changes = asked.query ? EMPTY : answers.get(asked.program?.toUpperCase() ?? "");
      if (!changes) return `Error: give a query, or one of the programs ${[...answers.keys()].join(", ")}.`;
      const [furnishing, clock] = [furnishingFor(context, task), new Clock(context.contract.limits.timeoutS)];
      const probing = { desk: new Desk(overlay(task.workspace, changes), furnishing), clock, task };
      const target = targetOf({
        task,
        desk: new Desk(task.workspace, furnishing),
        guard: guardOf(task, context.blobs),
      });
      return JSON.stringify(
        await (asked.query ? query(probing, asked.query) : test(probing, target)).finally(() => clock.stop()),
      );
    },
  );
