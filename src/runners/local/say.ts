import * as z from "zod";
import { Clock } from "../../../shell/clock.js";
import { requestFor } from "../../agents/json-reply.js";
import { converse } from "../../models/converse.js";
import { ROLES } from "../../record/contract.js";
import { WorkEnding } from "../../record/events.js";
import { Conversations } from "../../record/requests.js";
import { Spend } from "../../record/spend.js";
import { BLANK_TASK } from "../../tasks/task.js";
import type { LocalContext } from "../context.js";
import { doJob } from "./job.js";

export const RoleQuestion = z.object({
  key: z.string(),
  place: z.string(),
  role: z.enum(ROLES),
  prompt: z.string(),
  /** The reply's JSON Schema. */
  schema: z.record(z.string(), z.unknown()),
});
export type RoleQuestion = z.infer<typeof RoleQuestion>;

export const Reply = z.object({ ending: WorkEnding, text: z.string(), spend: Spend });
export type Reply = z.infer<typeof Reply>;

/** Asks a role's model one question. The caller checks the reply against the schema. */
export async function say(context: LocalContext, { key, place, role, prompt, schema }: RoleQuestion): Promise<Reply> {
  const { blobs, gateway, contract } = context;
  const model = contract.roles[role] ?? contract.model;
  if (!model) throw new Error(`The contract names no model for the ${role}.`);
  if (!model.via) {
    const caller = { place, role, model, conversations: new Conversations() };
    const { ending, text, spend } = await converse(
      gateway,
      blobs,
      caller,
      `${key}/call`,
      requestFor(role, prompt, schema),
    );
    return { ending, text, spend };
  }

  // A CLI gets an empty workspace, so it knows no more than a plain call would.
  const clock = new Clock(contract.limits.timeoutS);
  const task = {
    ...BLANK_TASK,
    prompt: `${prompt}\n\nEnd with that JSON object alone. Its schema:\n${JSON.stringify(schema)}`,
  };
  const { ending, said, spend } = await doJob(context, {
    key,
    place,
    role,
    model,
    task,
    clock,
    attempt: 0,
    agent: { name: model.via },
    tree: task.workspace,
    prompt: task.prompt,
    mode: "plan",
    guard: { standing: () => "free" },
  }).finally(() => clock.stop());
  return { ending, text: said, spend };
}
