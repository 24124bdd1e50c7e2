import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { isLiteral } from "../../shell/guard.js";
import { type Changes, EMPTY, type Store, textOf } from "../../shell/tree.js";
import type { Blobs } from "../../spine/blobs.js";
import { InputError } from "../input/error.js";
import { readJson } from "../input/json.js";
import { readRecords } from "../input/records.js";
import { MAX_RECORDS } from "../input/stream.js";
import type { Answers, GivenAnswers } from "../record/answers.js";
import { storeChanges } from "../record/changes.js";
import { grouped } from "../stats/grouped.js";
import { Conversation } from "./conversation.js";
import { type Answer, firstText, Generated, Id, maybeJson } from "./formats/format.js";
import { FORMATS } from "./formats/formats.js";
import { MANIFEST_FILE, Manifest } from "./import.js";
import { changesBy } from "./patch.js";
import type { TaskContent } from "./task.js";

/** Pairs the answers in a file with the tasks of a suite, and stores each as a change to its task's workspace. */
export async function readAnswers(
  file: string,
  suite: string,
  tasks: readonly TaskContent[],
  blobs: Blobs,
): Promise<Answers> {
  const manifest = existsSync(join(suite, MANIFEST_FILE)) ? readJson(join(suite, MANIFEST_FILE), Manifest) : undefined;
  const read = FORMATS.get(manifest?.format ?? "")?.answers ?? plainAnswers;
  const find = finder(tasks);
  const given = new Map<TaskContent, z.infer<typeof GivenAnswers>[number]>(tasks.map((task) => [task, []]));
  let count = 0;
  let positional = 0;
  let unmatched = 0;
  let renumbered = 0;
  const unapplied: string[] = [];
  for await (const answer of read(file, manifest?.records ?? 0)) {
    if (++count > MAX_RECORDS)
      throw new InputError(`${answer.where}: there are more than ${MAX_RECORDS} answers, which is the limit.`);
    const task = find(answer);
    positional += Number("position" in answer.task);
    unmatched += Number(!task);
    if (!task) continue;
    renumbered += Number(answer.isRenumbered ?? false);
    const isHosted = task.settings.environment !== undefined;
    if (isHosted ? answer.as === "patch" : answer.as === "conversation")
      throw new InputError(
        `${answer.where}: the task ${task.id} has ${isHosted ? 'an environment. Give "messages"' : 'no environment. Give an "answer" or a "patch"'}.`,
      );
    const changes = isHosted ? EMPTY : await changesOf(answer, task, blobs);
    const said = isHosted && !answer.as ? JSON.stringify([{ role: "assistant", content: answer.text }]) : answer.text;
    if (!changes) unapplied.push(task.id);
    given.get(task)?.push({ said: blobs.put(said), changes: changes && storeChanges(changes, blobs) });
  }
  if (positional > 0 && positional !== manifest?.records)
    throw new InputError(
      `${file}: it has ${positional} answers, and the suite's source had ${manifest?.records} records. They pair by position, so give one for each record, also for those that were left out.`,
    );
  if (count === unmatched)
    throw new InputError(
      `${file}: ${count === 0 ? "it holds no answer" : `none of its ${count} answers names a task of ${suite}`}.`,
    );

  // Leaving out an unanswered task would raise the pass rate. So it gets as many empty answers as the least-answered
  // task has.
  const answered = [...given.values()].filter((own) => own.length > 0);
  const least = answered.reduce((fewest, own) => Math.min(fewest, own.length), Infinity);
  const filled = [...given.values()].map((own) => (own.length > 0 ? own : Array(least).fill({ said: blobs.put("") })));
  return {
    given: blobs.putDoc(filled),
    counts: filled.map((own) => own.length),
    unanswered: tasks.length - answered.length,
    unmatched,
    unapplied,
    ...(renumbered > 0 && { renumbered }),
  };
}

function finder(tasks: readonly TaskContent[]): (answer: Answer) => TaskContent | undefined {
  const by = <K>(keyOf: (task: TaskContent) => K) => new Map(tasks.map((task) => [keyOf(task), task]));
  const names = by(({ id }) => id);
  const ids = by(({ settings }) => settings.source?.id);
  const positions = by(({ settings }) => settings.source?.position);
  // An importer may have put a last paragraph after the question.
  const wordings = tasks.flatMap((task) =>
    [...new Set([task.prompt, task.prompt.replace(/\n\n.*$/, "")])].map((text) => ({ text, task })),
  );
  const questions = grouped(wordings, ({ text }) => text);
  return ({ where, task }) => {
    if ("id" in task) return ids.get(task.id) ?? names.get(task.id);
    if ("position" in task) return positions.get(task.position);
    const [found, other] = questions.get(task.prompt) ?? [];
    if (found && other)
      throw new InputError(
        `${where}: the tasks ${found.task.id} and ${other.task.id} both ask this question. Give an "id".`,
      );
    return found?.task;
  };
}

async function changesOf(
  { where, text, as }: Answer,
  { id, workspace, settings }: TaskContent,
  store: Store,
): Promise<Changes | undefined> {
  if (as === "patch") return text.trim() === "" ? EMPTY : changesBy(text, workspace, store, store);
  const [path, other] = settings.write ?? [];
  if (!path || other || !isLiteral(path)) {
    if (text === "") return EMPTY;
    throw new InputError(
      `${where}: the task ${id} has no single file in "write" that this could be the text of. Give a "patch".`,
    );
  }
  const start = as === "continuation" ? (textOf(workspace.get(path), store) ?? "") : "";
  return new Map([[path, { file: store.put(start + text) }]]);
}

const Plain = z.object({
  id: Id.optional(),
  task: Id.optional(),
  task_id: Id.optional(),
  question: z.string().trim().optional(),
  answer: z.union([z.string(), z.number(), z.boolean()]).transform(String).nullish(),
  patch: Generated,
  messages: maybeJson(Conversation).optional(),
});

async function* plainAnswers(file: string): AsyncGenerator<Answer> {
  for await (const { where, value, titles } of readRecords(file, Plain)) {
    if (titles && !titles.some((title) => ["answer", "patch", "messages"].includes(title)))
      throw new InputError(
        `${file}: it has no column "answer", "patch" or "messages". Give the answers one of these titles.`,
      );
    // A CSV leaves out an empty cell, which is an empty answer.
    const { question: prompt, patch, answer = titles ? "" : undefined } = value;
    const id = value.id ?? value.task ?? value.task_id;
    const task = id ? { id } : prompt ? { prompt } : undefined;
    if (task && value.messages) {
      yield { where, task, text: JSON.stringify(value.messages), as: "conversation" };
      continue;
    }
    const text = firstText(patch, answer);
    if (!task || text === undefined)
      throw new InputError(`${where}: expected an "id" or a "question", and an "answer" or a "patch".`);
    yield { where, task, text, ...((typeof patch === "string" || answer === undefined) && { as: "patch" }) };
  }
}
