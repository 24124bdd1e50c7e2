import * as z from "zod";
import { readRecords } from "../../input/records.js";
import { type Format, maybeJson, pythonRunning } from "./format.js";
import { programTask, SOLUTION } from "./program.js";

const Problem = z.object({
  prompt: z.string().min(1),
  reference_code: z.string(),
  code_context: z.string().min(1),
  metadata: maybeJson(
    z.object({
      problem_id: z.int(),
      library: z.string(),
      perturbation_type: z.string(),
      perturbation_origin_id: z.int(),
    }),
  ),
});

const Sample = z.object({ code: z.union([z.string(), z.null(), z.array(z.string().nullable())]) });

/** With AVX-512, NumPy sorts ties in another order, and problem 276 then fails an answer that the owner passed. */
const ENV = {
  MPLBACKEND: "Agg",
  NPY_DISABLE_CPU_FEATURES: "AVX512F AVX512CD AVX512_SKX AVX512_CLX AVX512_CNL AVX512_ICL",
};

export const ds1000: Format = {
  flags: ["python"],
  files: /(^|\/)(ds1000|test)[^/]*\.(jsonl(\.gz)?|parquet)$/i,
  async *read(file) {
    for await (const { where, value } of readRecords(file, Problem)) {
      const { prompt, reference_code: reference, code_context: context, metadata } = value;
      yield {
        where,
        id: String(metadata.problem_id),
        prefix: "ds1000",
        tags: [metadata.library, metadata.perturbation_type],
        make(store) {
          const task = programTask(store, {
            prompt: `${prompt.trimEnd()}\n\nWrite only the missing code, indented as it would stand there, in \`${SOLUTION}\`.`,
            stub: "",
            reference,
            before: `${context}\ncode = `,
            after: `\ntest_execution(code)\n${context.includes("test_string(") ? "test_string(code)\n" : ""}`,
            seconds: 120,
            quoted: true,
          });
          // A problem and its perturbations are one question, asked in several ways.
          const group = `${metadata.library}-${metadata.perturbation_origin_id}`;
          return { ...task, settings: { ...task.settings, group, env: ENV, probe: exampleOf(prompt) } };
        },
      };
    }
  },
  async *answers(file) {
    let position = 0;
    for await (const { where, value } of readRecords(file, Sample))
      yield { where, task: { position: position++ }, text: cleaned([value.code].flat()[0] ?? "") };
  },
};

/**
 * A probe command that runs the answer after the prompt's code, and prints the result. It exits 77 if the prompt loads
 * data that it does not show.
 */
function exampleOf(prompt: string): string {
  const [, shown] = /<code>\n([\s\S]*?)<\/code>/.exec(prompt) ?? [];
  if (shown === undefined || shown.includes("load_data(")) return "exit 77";
  const result = /^(\w+) = \.\.\./m.exec(prompt)?.[1] ?? "result";
  return pythonRunning(
    `import sys; exec(sys.argv[1] + open("${SOLUTION}").read()); print(eval(sys.argv[2]))`,
    shown,
    result,
  );
}

/** Extracts the code from an answer, by the same steps in the same order as DS-1000's own evaluation. */
function cleaned(answer: string): string {
  const before = (text: string, end: string) => text.split(end)[0] ?? "";
  const unfenced = before(before(answer, "</code>").replaceAll("```python", ""), "```");
  return before(unfenced, "\nEND SOLUTION").replaceAll("<code>", "");
}
