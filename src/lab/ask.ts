import type { z } from "zod";
import { Clock } from "../../shell/clock.js";
import type { Checked } from "../input/json.js";
import { converse } from "../models/converse.js";
import type { Model, Role } from "../record/contract.js";
import type { WorkEnding } from "../record/events.js";
import { Conversations } from "../record/requests.js";
import type { Spend } from "../record/spend.js";
import { BLANK_TASK } from "../tasks/task.js";
import type { Context } from "./context.js";
import { doJob } from "./job.js";
import { replySchemaOf, requestFor, valueIn } from "./replies.js";

export interface Question<T> {
  readonly role: Role;
  readonly prompt: string;
  /** The provider is asked to keep to it, and the host checks that it did. */
  readonly schema: z.ZodType<T>;
}

export type Answer<T> = Checked<T> & { readonly spend: Spend };

/** One model call by a role. A reply that does not fit the schema is an answer too, and is not bought again. */
export async function ask<T>(
  context: Context,
  place: string,
  key: string,
  { role, prompt, schema }: Question<T>,
  inSlot: <R>(effect: () => Promise<R>) => Promise<R> = (effect) => effect(),
): Promise<Answer<T>> {
  const { journal, blobs, gateway, contract } = context;
  const { value, error, spend } = await journal.step("role.answered", key, () =>
    inSlot(async () => {
      const model = contract.roles[role] ?? contract.model;
      if (!model) throw new Error(`The contract names no model for the ${role}.`);

      const said = model.via
        ? await throughCli(
            context,
            { place, key, role, model },
            `${prompt}\n\nEnd with that JSON object alone. Its schema:\n${JSON.stringify(replySchemaOf(schema))}`,
          )
        : await converse(
            gateway,
            blobs,
            { place, role, model, conversations: new Conversations() },
            `${key}/call`,
            requestFor(role, prompt, schema),
          );
      const checked = valueIn(said, schema);
      return {
        place,
        role,
        spend: said.spend,
        ...(checked.ok ? { value: blobs.put(JSON.stringify(checked.value)) } : { error: checked.error }),
      };
    }),
  );
  return value
    ? { ok: true, value: schema.parse(JSON.parse(blobs.text(value))), spend }
    : { ok: false, error: error ?? "", spend };
}

type Reply = { ending: WorkEnding; text: string; spend: Spend };

/** The CLI gets an empty workspace, so it knows no more than a plain call would. */
async function throughCli(
  context: Context,
  asking: { place: string; key: string; role: Role; model: Model },
  prompt: string,
): Promise<Reply> {
  const clock = new Clock(context.contract.limits.timeoutS);
  const task = { ...BLANK_TASK, prompt };
  const seat = {
    ...asking,
    attempt: 0,
    agent: { name: asking.model.via ?? "" },
    task,
    tree: task.workspace,
    prompt,
    clock,
  };
  const done = await doJob(context, { ...seat, mode: "plan", guard: { standing: () => "free" } }).finally(() =>
    clock.stop(),
  );
  return { ...done, text: done.said };
}
