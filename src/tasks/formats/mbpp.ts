import * as z from "zod";
import { InputError } from "../../input/error.js";
import { DATA_FILE, readRecords } from "../../input/records.js";
import type { Format } from "./format.js";
import { programTask, SOLUTION, samples } from "./program.js";

/** The sanitized set has `prompt` and `test_imports`, and the full one `text` and `test_setup_code`. */
const Problem = z.object({
  task_id: z.int().positive(),
  prompt: z.string().optional(),
  text: z.string().optional(),
  code: z.string(),
  test_imports: z.array(z.string()).default([]),
  test_setup_code: z.string().default(""),
  test_list: z.array(z.string()).min(1),
});

const splitOf = (id: number): string => (id <= 10 ? "prompt" : id <= 510 ? "test" : id <= 600 ? "validation" : "train");

export const mbpp: Format = {
  flags: ["python"],
  files: DATA_FILE,
  async *read(file) {
    for await (const { where, value } of readRecords(file, Problem)) {
      const text = value.prompt ?? value.text;
      const asserts = value.test_list.join("\n");
      if (!text) throw new InputError(`${where}: "prompt" is missing.`);
      const program = {
        // The asserts are the only source of the function's name, so the paper's prompt shows them too.
        prompt: `${text}\n\nWrite it in \`${SOLUTION}\`. It must pass these tests:\n\n\`\`\`python\n${asserts}\n\`\`\``,
        stub: "",
        reference: value.code,
        before: `${value.test_imports.join("\n")}\n`,
        after: `\n${value.test_setup_code}\n${asserts}\n`,
        seconds: 3,
      };
      yield {
        where,
        id: String(value.task_id),
        prefix: "mbpp",
        split: splitOf(value.task_id),
        make: (store) => programTask(store, program),
      };
    }
  },
  answers: samples,
};
