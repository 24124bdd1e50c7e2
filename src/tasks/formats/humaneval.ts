import * as z from "zod";
import { InputError } from "../../input/error.js";
import { DATA_FILE, readRecords } from "../../input/records.js";
import { type Format, Id, runner, treeOf } from "./format.js";
import { programTask, SOLUTION, samples } from "./program.js";

const Problem = z.object({ task_id: Id, prompt: z.string(), canonical_solution: z.string(), test: z.string().min(1) });

const promptFor = (file: string): string => `Complete the function in \`${file}\`, and keep the rest of the file.`;

export const humaneval: Format = {
  flags: ["python"],
  files: DATA_FILE,
  async *read(file) {
    for await (const { where, value } of readRecords(file, Problem.extend({ entry_point: z.string().min(1) }))) {
      const { task_id: id, prompt: stub, canonical_solution: body, test, entry_point: name } = value;
      const program = {
        prompt: promptFor(SOLUTION),
        stub,
        reference: stub + body,
        after: `\n${test}\ncheck(${name})`,
        seconds: 3,
      };
      yield { where, id, prefix: "humaneval", make: (store) => programTask(store, program) };
    }
  },
  answers: samples,
};

export const humanevalX: Format = {
  flags: [],
  files: DATA_FILE,
  async *read(file) {
    for await (const { where, value } of readRecords(file, Problem.extend({ declaration: z.string() }))) {
      const { task_id: id, prompt: stub, canonical_solution: body, test } = value;
      const [, language] = /^([\w+]+)\/\d+$/.exec(id) ?? [];
      if (!language) throw new InputError(`${where}: expected a task_id such as JavaScript/0, but got "${id}".`);
      yield {
        where,
        id,
        prefix: language,
        make: (store) =>
          language !== "JavaScript"
            ? { skipped: `only JavaScript has a judge here, and it is ${language}` }
            : {
                prompt: promptFor("solution.js"),
                settings: { judge: "node judge/silent.cjs 5", timeoutS: 65, write: ["solution.js"] },
                workspace: treeOf(store, { "solution.js": stub }),
                hidden: treeOf(store, { "judge/silent.cjs": runner("silent.cjs"), "judge/after.js": `\n${test}` }),
                solution: treeOf(store, { "solution.js": stub + body }),
              },
      };
    }
  },
  answers: samples,
};
