import * as z from "zod";
import { InputError } from "../../input/error.js";
import { readRecords } from "../../input/records.js";
import { grouped } from "../../stats/grouped.js";
import { Conversation } from "../conversation.js";
import { type Answer, Id } from "./format.js";

const Trajectory = z.object({
  task_id: Id,
  traj: Conversation.optional(),
  messages: Conversation.optional(),
  reward_info: z
    .object({
      action_checks: z.array(z.object({ action: z.object({ action_id: Id }) })).nullish(),
      communicate_checks: z.array(z.object({ info: z.string() })).nullish(),
    })
    .optional(),
});

const Checked = z.object({
  id: Id.optional(),
  evaluation_criteria: z
    .object({
      actions: z.array(z.object({ action_id: Id.optional() })).nullish(),
      communicate_info: z.array(z.string()).nullish(),
    })
    .optional(),
});

/**
 * Reads recorded runs. Some published files number runs in the order that they finished, so a run is matched to its
 * task by its checks.
 */
export async function* trajectories(file: string): AsyncGenerator<Answer> {
  const owners = await tasksByChecks(file);
  for await (const { where, value } of readRecords(file, Trajectory, { under: "simulations" })) {
    const { task_id: given, reward_info: reward } = value;
    const messages = value.traj ?? value.messages;
    if (!messages) throw new InputError(`${where}: expected a conversation, in "traj" or "messages".`);
    const actions = reward?.action_checks?.map(({ action }) => action);
    const says = reward?.communicate_checks?.map(({ info }) => info);
    const matching = reward && owners.get(keyOf(actions, says));
    const id = matching?.length === 1 ? matching[0].id : given;
    yield { where, task: { id }, isRenumbered: id !== given, text: JSON.stringify(messages), as: "conversation" };
  }
}

async function tasksByChecks(file: string) {
  const tasks: { id: string; key: string }[] = [];
  for await (const { value } of readRecords(file, Checked, { under: "tasks" })) {
    const { id, evaluation_criteria: criteria } = value;
    if (id !== undefined && criteria) tasks.push({ id, key: keyOf(criteria.actions, criteria.communicate_info) });
  }
  return grouped(tasks, ({ key }) => key);
}

const keyOf = (
  actions?: readonly { action_id?: string | undefined }[] | null,
  says?: readonly string[] | null,
): string => JSON.stringify([actions?.map(({ action_id }) => action_id) ?? [], says ?? []]);
