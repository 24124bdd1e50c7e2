import * as z from "zod";
import { Judgement } from "../../../shell/judge.js";
import { type Changes, isTreePath, StoredChanges, StoredTree, sorted } from "../../../shell/tree.js";
import { Reading } from "../../../shell/verdict.js";
import { type Blobs, DocRef } from "../../../spine/blobs.js";
import { Brief } from "../../agents/brief.js";
import { loadHarness, storeHarness } from "../../harness/harness.js";
import { ROLES } from "../../record/contract.js";
import { SCHEMAS } from "../../record/events.js";
import type { BlindTask } from "../../tasks/blind-task.js";
import type { JudgeRules } from "../../tasks/judge-rules.js";
import type { Task } from "../../tasks/task.js";
import type { Samples } from "../local/samples.js";
import { Reply, RoleQuestion } from "../local/say.js";
import type { Runner } from "../runner.js";

/**
 * An order is one call of a Runner as JSON, so that a worker can make it. Tasks, harnesses and files are named by hash.
 */

/** A task's reference, and the tree of each of its dependency folders by the folder's path on the coordinator. */
export const PackedTask = z.object({ task: DocRef, folders: z.record(z.string(), DocRef) });
export type PackedTask = z.infer<typeof PackedTask>;

export const PackedFolder = z.object({ files: StoredTree, folders: z.array(z.string().refine(isTreePath)) });

/** A task by its name, with each program's answer to it. */
const Probeable = z.tuple([z.string(), PackedTask, z.array(z.tuple([z.string(), StoredChanges]))]);
type Probeable = z.infer<typeof Probeable>;

export const Order = z.discriminatedUnion("do", [
  z.object({
    do: z.literal("work"),
    key: z.string(),
    place: z.string(),
    attempt: z.number(),
    harness: DocRef,
    task: PackedTask,
    wrote: z.array(z.string()).optional(),
    brief: Brief,
    from: StoredChanges,
    samples: z.string().optional(),
    role: z
      .object({
        name: z.enum(ROLES),
        probeable: z.array(Probeable),
      })
      .optional(),
    answer: z.object({ said: z.string(), changes: StoredChanges.optional() }).optional(),
  }),
  RoleQuestion.extend({ do: z.literal("say") }),
  z.object({ do: z.literal("baseline"), task: PackedTask }),
  z.object({ do: z.literal("read"), task: PackedTask, changes: StoredChanges }),
  z.object({ do: z.literal("judge"), task: PackedTask, baseline: Reading, changes: StoredChanges }),
]);
export type Order = z.infer<typeof Order>;

export interface Dispatch<T> {
  readonly order: Order;
  /** Describes the job in messages and events. */
  readonly name: string;
  readonly result: z.ZodType<T>;
}

export function orderingRunner(
  blobs: Blobs,
  pack: (task: Task) => Promise<PackedTask>,
  send: <T>(dispatch: Dispatch<T>) => Promise<T>,
): Runner {
  const judging = (task: Task) => `a judging of ${task.id}`;
  return {
    work: async ({ key, place, attempt, harness, task, taskJudge, brief, from, samples, role, answer }) =>
      send({
        name: `attempt ${attempt} of ${place}`,
        result: SCHEMAS["attempt.worked"],
        order: {
          do: "work",
          key,
          place,
          attempt,
          brief,
          harness: storeHarness(harness, blobs),
          task: await pack(task),
          wrote: taskJudge && [...taskJudge.wrote],
          from: sorted(from),
          samples: samples?.place,
          role: role && {
            name: role.name,
            probeable: await Promise.all(
              [...role.probeable].map(
                async ([name, { task: own, answers }]): Promise<Probeable> => [
                  name,
                  await pack(own),
                  [...answers].map(([program, changes]) => [program, sorted(changes)]),
                ],
              ),
            ),
          },
          answer: answer && { said: answer.said, changes: answer.changes && sorted(answer.changes) },
        },
      }),
    say: (question) =>
      send({ name: `the ${question.role} of ${question.place}`, result: Reply, order: { do: "say", ...question } }),
    baseline: async (task) =>
      send({ name: judging(task), result: Reading, order: { do: "baseline", task: await pack(task) } }),
    read: async (task, changes) =>
      send({
        name: judging(task),
        result: Reading,
        order: { do: "read", task: await pack(task), changes: sorted(changes) },
      }),
    judge: async (task, baseline, changes) =>
      send({
        name: judging(task),
        result: Judgement,
        order: { do: "judge", task: await pack(task), baseline, changes: sorted(changes) },
      }),
  };
}

interface OrderContext {
  readonly judgeRules: JudgeRules;
  readonly runner: Runner;
  readonly blobs: Blobs;
  /** The task, with its dependency folders where this machine has them. */
  unpack(task: PackedTask): Task;
  readonly draw: Samples["draw"];
}

export function carryOut(order: Order, { runner, blobs, judgeRules, unpack, draw }: OrderContext): Promise<unknown> {
  if (order.do === "say") return runner.say(order);
  const task = unpack(order.task);
  if (order.do === "baseline") return runner.baseline(task);
  if (order.do === "read") return runner.read(task, new Map(order.changes));
  if (order.do === "judge") return runner.judge(task, order.baseline, new Map(order.changes));
  const { wrote, samples, role, answer } = order;
  const answersOf = (answers: [string, z.infer<typeof StoredChanges>][]): Map<string, Changes> =>
    new Map(answers.map(([program, changes]) => [program, new Map(changes)]));
  return runner.work({
    ...order,
    task,
    harness: loadHarness(order.harness, blobs),
    taskJudge: wrote && { wrote, guard: judgeRules.guardOf(task, blobs, wrote) },
    from: new Map(order.from),
    samples: samples === undefined ? undefined : { place: samples, draw },
    role: role && {
      name: role.name,
      probeable: new Map(
        role.probeable.map(([name, own, answers]) => [
          name,
          { task: unpack(own) as BlindTask, answers: answersOf(answers) },
        ]),
      ),
    },
    answer: answer && { said: answer.said, changes: answer.changes && new Map(answer.changes) },
  });
}
