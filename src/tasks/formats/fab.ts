import * as z from "zod";
import type { Store, Tree } from "../../../shell/tree.js";
import { readTree } from "../../input/files.js";
import { DATA_FILE, readRecords } from "../../input/records.js";
import { sourcesIn } from "../environments/sources.js";
import { figuresIn } from "../rules/figures.js";
import { type Format, maybeJson, replyTask } from "./format.js";
import { asInputError, hiddenOf } from "./hosted.js";

const Criterion = z.object({
  operator: z.string().optional(),
  criteria: z.string(),
  modifiers: z.object({ severity: z.number().positive().default(1), category: z.string().optional() }).prefault({}),
});

const Question = z.object({
  Question: z.string().trim().min(1),
  "Question Type": z.string().optional(),
  Rubric: maybeJson(z.array(Criterion)),
});

/** The Finance Agent Benchmark. Its owner's judge is a model and is not public, so only the numbers are judged. */
export const fab: Format = {
  flags: ["sources"],
  files: DATA_FILE,
  async *read(file, context) {
    for await (const { where, value } of readRecords(file, Question)) {
      // The first version repeats the whole answer as a criterion against contradictions.
      const numeric = value.Rubric.filter(
        ({ operator, criteria }) => operator !== "contradiction" && figuresIn(criteria).length > 0,
      );
      const criteria = numeric.map(({ criteria, modifiers: { severity, category } }) => ({
        figures: figuresIn(criteria),
        severity,
        mustPass: category === "must_pass",
      }));
      yield {
        where,
        prefix: "fab",
        tags: ["unofficial", value["Question Type"]?.trim() || []].flat(),
        async make(store) {
          if (criteria.length === 0) return { skipped: "none of its criteria has a number" };
          context.note("its judge is unofficial, and looks only for the rubric's numbers");
          const reference = numeric.map((each) => each.criteria).join("\n");
          const { sources } = context.flags;
          if (!sources) return replyTask(store, value.Question, "figures", { criteria }, reference);
          return {
            prompt: value.Question,
            base: await context.once("sources", async () => snapshotsIn(sources, context.shared)),
            settings: { environment: "research", rule: "figures" },
            hidden: hiddenOf(store, { criteria }, [["answer", { answer: reference, figures: [] }]]),
          };
        },
      };
    }
  },
};

function snapshotsIn(folder: string, store: Store): Tree {
  const tree = readTree(folder, store);
  try {
    sourcesIn(tree, store);
  } catch (error) {
    asInputError(folder, error);
  }
  return tree;
}
