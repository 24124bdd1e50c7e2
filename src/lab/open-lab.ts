import type { Blobs } from "../../spine/blobs.js";
import type { Journal } from "../../spine/journal.js";
import { needsOf, requireAgent } from "../agents/requirements.js";
import type { Harness } from "../harness/harness.js";
import { InputError } from "../input/error.js";
import type { Contract } from "../record/contract.js";
import { CORE_DECISIONS } from "../record/decisions.js";
import { idsOf } from "../record/design.js";
import { refuseCoreName } from "../record/method-steps.js";
import { loadTask, type Task } from "../tasks/task.js";
import { ask } from "./ask.js";
import { certifyOnHoldout } from "./certify.js";
import { type Context, placeBelow } from "./context.js";
import { FirstError } from "./first-error.js";
import type { Lab } from "./lab.js";
import { NamedHarness, withFiles } from "./named-harness.js";
import { blindLab } from "./open-blind-lab.js";
import { type AnyTask, contentOf, type InvalidHarness, Run, Submission } from "./results.js";
import { wave } from "./slots.js";
import { RunnerSteps } from "./steps.js";

const MAX_DECISION = 1_000_000;

/** The Lab for one pass over an experiment, with at most `jobs` effects at once. */
export function openLab(context: Context, jobs: number): Lab {
  const { dir, blobs, journal, contract, interrupt, head, approve, runChild } = context;
  const steps = new RunnerSteps(context, jobs);
  const { transcripts } = steps;
  const taskNamed = taskLoader(contract, blobs);
  const { validation = [], scorecard = [] } = contract.holdout?.splits ?? {};
  const heldOut = new Set(idsOf([...validation, ...scorecard]));
  let hasCertified = false;
  const firstError = new FirstError();
  const guarded = <T>(effect: () => Promise<T>) => firstError.guard(effect);

  function labAt(place: string, decisions = context.decisions): Lab {
    const placeOf = (harness: unknown, { id }: AnyTask) =>
      harness instanceof NamedHarness ? placeBelow(place, [harness.place, id]) : place;

    const lab: Lab = {
      dir,
      blobs,
      wave,
      at: (...parts) => labAt(placeBelow(place, parts), decisions),
      spent: () => steps.spent,
      blind: () => blindLab(steps, place, labAt),
      task(id) {
        if (heldOut.has(id)) throw new Error(`The task ${id} is held out, and only lab.certify runs it.`);
        return taskNamed(id);
      },

      run: (harness, task, options) =>
        guarded(async () => {
          const content = harnessOf<Harness | InvalidHarness>(harness);
          const ended = await steps.run(placeOf(harness, task), content, contentOf(task), options);
          return new Run(harness, task, { ...ended, blobs, transcripts, metric: contract.checks?.metric });
        }),
      work: (harness, task, options) =>
        guarded(async () => {
          const worked = await steps.work(placeOf(harness, task), harnessOf(harness), contentOf(task), options);
          return new Submission(task, worked, blobs);
        }),
      verdict: (change) =>
        guarded(async () => {
          const own = change instanceof Submission ? change : undefined;
          if (own?.fault !== undefined) return { fault: own.fault };
          return steps.verdict(own?.place ?? place, contentOf(change.task), change.changes);
        }),
      async judge(change) {
        const verdict = await lab.verdict(change);
        return "fault" in verdict ? null : verdict.green;
      },
      untouched: (task) => guarded(async () => (await steps.untouched(contentOf(task)))?.verdict),
      untouchedOnce: (task) => guarded(() => steps.untouchedOnce(place, contentOf(task))),
      untouchedTests: (task) =>
        guarded(async () => (await steps.untouched(contentOf(task)))?.readings[0]?.report?.results ?? []),
      read: ({ task, changes }) => guarded(() => steps.read(place, contentOf(task), changes)),

      askRole: (question) =>
        guarded(async () =>
          steps.counted(await ask(context, place, `${place}/${question.role}`, question, steps.inSlot)),
        ),
      ask: (prompt, schema) =>
        guarded(async () => {
          if (!contract.roles.author) throw new Error('it calls lab.ask, and so must say "asks: true"');
          const answer = await lab.askRole({ role: "author", prompt, schema });
          return answer.ok ? answer.value : undefined;
        }),

      edit(harness, name, files) {
        const edited = withFiles(harnessOf(harness), files, blobs);
        try {
          requireAgent(contract.agent, needsOf([edited], []));
        } catch (error) {
          // The method is at fault, not the command line, and runs may have been paid for by now.
          throw error instanceof InputError ? new Error(`lab.edit: ${error.message}`) : error;
        }
        return new NamedHarness(name, edited, blobs, !contract.policy.editsSharePlaces);
      },
      certify: (champion) =>
        guarded(() => {
          if (hasCertified)
            throw new Error("lab.certify may be called once, as a second look would void its error rate");
          hasCertified = true;
          const scorecardLab = openLab({ ...context, decisions: CORE_DECISIONS }, jobs);
          const labs = { lab: labAt("", CORE_DECISIONS), scorecardLab };
          return certifyOnHoldout(labs, contract, taskNamed, harnessOf(champion));
        }),

      record: (decision) =>
        guarded(() => {
          firstError.rethrow();
          // Checked now, as a spine that holds one would be read as damaged.
          if (!decisions.some((type) => type.shape.kind.value === decision.kind && type.safeParse(decision).success))
            throw new Error(
              `The decision "${decision.kind}" fits none that the method declares. lab.decide takes any value.`,
            );
          return journal.decide("decision.made", `${place}/${decision.kind}`, { decision });
        }),
      decide: (name, value) =>
        guarded(() => {
          const json = JSON.stringify(value ?? null);
          if (json.length > MAX_DECISION) throw new Error(`the decision "${name}" is over ${MAX_DECISION} characters`);
          return lab.at(name).record({ kind: "custom", name, json });
        }),
      step: ({ name, schema }, effect) =>
        guarded(async () => {
          refuseCoreName(name);
          const untyped = journal as Journal<Record<string, Record<string, unknown>>>;
          const checked = async () =>
            Object.fromEntries(Object.entries(schema.parse(await effect({ interrupt, head, approve, runChild }))));
          const { key: _, ...result } = await untyped.step(name, `${place}/${name}`, checked);
          return schema.parse(result);
        }),
      limits: () =>
        guarded(async () => {
          const read = await journal.step("limits.read", `${place}/limits.read`, async () => ({
            limits: contract.limits,
          }));
          return read.limits;
        }),
    };
    return lab;
  }
  return labAt("");
}

/** A copy of a named harness, as by spreading it, has lost its content. */
function harnessOf<H extends Harness | InvalidHarness>(given: H | NamedHarness): H | Harness {
  if (given instanceof NamedHarness) return given.content;
  if ("knobs" in given || "invalid" in given) return given;
  throw new Error("expected a harness that came from the contract or the Lab");
}

/** The contract's tasks by id, each read when it is first wanted. */
export function taskLoader({ tasks }: Pick<Contract, "tasks">, blobs: Blobs): (id: string) => Task {
  const refs = new Map(tasks.map(({ id, task }) => [id, task]));
  const loaded = new Map<string, Task>();
  return (id) => {
    const ref = refs.get(id);
    if (!ref) throw new Error(`The contract has no task ${id}.`);
    const task = loaded.get(id) ?? loadTask(ref, blobs);
    loaded.set(id, task);
    return task;
  };
}
