import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod";
import type { Store } from "../../../shell/tree.js";
import { InputError } from "../../input/error.js";
import { inside } from "../../input/files.js";
import { readRecords } from "../../input/records.js";
import { readText } from "../../input/text.js";
import { LAST_RESULT } from "../conversation.js";
import { type Script, SETUP_FILE } from "../environments/shell.js";
import { Comparison } from "../rules/checks.js";
import { type Format, type Made, treeOf } from "./format.js";
import { type Calls, hiddenOf, STATE_FILE } from "./hosted.js";
import { NO_ROOT, rootFor } from "./system.js";

const Given = z.union([
  z.string().transform((code) => ({ code, file: undefined, language: undefined })),
  z.object({ code: z.string().optional(), file: z.string().optional(), language: z.string().optional() }),
]);
type Given = z.infer<typeof Given>;
const listOf = <S extends z.ZodType>(item: S) =>
  z.preprocess((value) => (value === undefined ? [] : [value].flat()), z.array(item));

const Entry = z.object({
  description: z.string().trim().min(1),
  // Two of the owner's records have a list here, which its evaluator ignores.
  create: z
    .union([z.object({ init: listOf(Given) }), z.array(z.unknown()).transform(() => ({ init: [] }))])
    .default({ init: [] }),
  start: Given.optional(),
  evaluation: z.object({
    match: z
      .union([
        z.string().transform((answer) => ({ answer, regex: undefined })),
        z.object({ answer: z.string().optional(), regex: z.string().optional() }),
      ])
      .optional(),
    check: listOf(Given.nullable()),
    example: Given.optional(),
  }),
  example: Given.optional(),
  labels: z.array(z.string()).default([]),
});

/** AgentBench's OS interaction: a question on a Linux system, or a change to it. */
export const osInteraction: Format = {
  flags: ["root"],
  files: /\.json$/i,
  async *read(file, context) {
    if (!context.flags.root)
      throw new InputError("The format os-interaction needs --root, a root file system folder with bash in it.");
    const folder = basename(dirname(file));
    const stem = basename(file).replace(/\.json$/i, "");
    let position = 0;
    for await (const { where, value } of readRecords(file, Entry)) {
      const id = `${/^\d+$/.test(folder) ? `${folder}-` : ""}${stem}-${position++}`;
      yield {
        where,
        id,
        prefix: "os",
        tags: [/^\d+$/.test(folder) ? "standard" : stem, ...value.labels],
        make(store) {
          const root = rootFor(id, context);
          return root ? shellTask(value, file, root, store) : NO_ROOT;
        },
      };
    }
  },
};

function shellTask(entry: z.infer<typeof Entry>, file: string, root: string, store: Store): Made {
  const { match, check, example = entry.example } = entry.evaluation;
  // If the last check is one of AgentBench's common checkers, our rule does it instead. A null check stands for the
  // example.
  const compare = Comparison.safeParse(basename(check.at(-1)?.file ?? "", ".py")).data;
  const checks = (compare ? check.slice(0, -1) : check).map((each) => scriptOf(each ?? example, file));
  const init = entry.create.init.map((each) => scriptOf(each, file));
  const start = scriptOf(entry.start, file);
  if ([...init, ...checks].includes(undefined) || (entry.start && !start))
    return {
      skipped: "it needs a script that is not in scripts/ beside data/, or is in another language than bash or Python",
    };
  if (match?.answer === undefined && match?.regex === undefined && checks.length === 0)
    return { skipped: "nothing checks its answer" };
  const gold = { equals: match?.answer, pattern: match?.regex, compare };
  return {
    prompt: entry.description,
    workspace: treeOf(store, { [SETUP_FILE]: `${JSON.stringify({ init, start: start?.code, checks }, null, 2)}\n` }),
    settings: { environment: "shell", root, turns: 8, rule: "checks", write: [STATE_FILE] },
    hidden: hiddenOf(store, gold, referenceCalls(match?.answer, scriptOf(example, file))),
  };
}

function referenceCalls(answer: string | undefined, example: Script | undefined): Calls | undefined {
  if (answer) return [["answer", { answer }]];
  if (example?.language !== "bash") return undefined;
  return [
    ["bash", { command: `(\n${example.code}\n) 2>/dev/null` }],
    ["answer", { answer: LAST_RESULT }],
  ];
}

/** The owner keeps the scripts of data/1/ in scripts/1/, and those of data/dev.json in scripts/dev/. */
function scriptOf(given: Given | undefined, source: string): Script | undefined {
  const { code, file, language = "bash" } = given ?? {};
  if (language !== "bash" && language !== "python") return undefined;
  if (code !== undefined) return { code, language };
  if (file === undefined) return undefined;
  const here = dirname(source);
  const folders = [join(here, "../../scripts", basename(here)), join(here, "../scripts", basename(source, ".json"))];
  const folder = folders.find((each) => existsSync(join(each, file)));
  return folder === undefined ? undefined : { code: readText(inside(folder, file)), language };
}
