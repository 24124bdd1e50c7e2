import * as z from "zod";
import { ISSUES_FLAG } from "../../tasks/mining/issues.js";

export const RewriteFlags = z.object({
  suite: z.string().min(1).describe("a folder of tasks, which is changed in place"),
  issues: ISSUES_FLAG,
  repo: z.string().min(1).default(".").describe("for --issues gh: the repository that the tasks come from"),
  withModel: z
    .boolean()
    .optional()
    .describe("have the model write each prompt anew, from the old one and the hidden tests"),
});
export type RewriteFlags = z.infer<typeof RewriteFlags>;
