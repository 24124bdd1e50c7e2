import { replySchemaOf, valueIn } from "../agents/json-reply.js";
import { replyReaderOf } from "../agents/replies/reader.js";
import type { Context } from "./context.js";
import type { Answer, Question } from "./questions.js";

/**
 * One model call by a role. A reply that does not fit the schema is recorded too, so a resume does not pay for it
 * again.
 */
export async function ask<T>(
  context: Context,
  place: string,
  key: string,
  { role, prompt, schema }: Question<T>,
  inSlot: <R>(effect: () => Promise<R>) => Promise<R> = (effect) => effect(),
): Promise<Answer<T>> {
  const { journal, blobs, runner } = context;
  const { value, error, spend } = await journal.step("role.answered", key, () =>
    inSlot(async () => {
      const said = await runner.say({ key, place, role, prompt, schema: replySchemaOf(schema) });
      const checked = valueIn(said, schema, replyReaderOf(context.contract));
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
