import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { jsonIn } from "../../input/json.js";
import { type Rule, resultsOf } from "./rule.js";

const Changes = z.record(z.string(), z.unknown());
const Gold = z.strictObject({ changes: Changes, says: z.array(z.string()).default([]) });
export const RecordsState = z.object({ finished: z.boolean(), replies: z.array(z.string()), changes: Changes });

/** tau-bench's rule: exactly the gold's records have changed, and each of `says` stands in some reply. */
export const records: Rule<z.infer<typeof Gold>> = {
  reads: "answer",
  gold: Gold,
  mark(text, { changes, says }) {
    const state = jsonIn(text, RecordsState);
    const replies = state?.replies.map((reply) => reply.toLowerCase().replaceAll(",", "")) ?? [];
    const isSaid = (wanted: string) => replies.some((reply) => reply.includes(wanted.toLowerCase()));
    return resultsOf([
      ["the check that the episode ended", state?.finished === true],
      ["the check of the final records", isDeepStrictEqual(state?.changes, changes)],
      ["the check of the replies", says.every(isSaid)],
    ]);
  },
};
