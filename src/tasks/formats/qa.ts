import * as z from "zod";
import { EMPTY } from "../../../shell/tree.js";
import { InputError } from "../../input/error.js";
import { DATA_FILE, readRecords } from "../../input/records.js";
import { numberIn } from "../rules/number.js";
import { ANSWER_FILE } from "../task.js";
import { type Format, FormatFlags, goldOf, Id, treeOf } from "./format.js";
import { numberReaderFor } from "./written-numbers.js";

const Text = z.union([Id, z.boolean().transform(String)], "expected a text or a number");

/** JSON that was made from a table has an empty text for an empty cell. */
const optional = <S extends z.ZodType>(schema: S) =>
  z.preprocess((value) => (value === "" ? undefined : value), schema.optional());

const Question = z.object({
  id: optional(Id),
  question: Text,
  answer: z.union([z.number(), Text], "expected a text or a number"),
  match: optional(z.string().trim().toLowerCase().pipe(FormatFlags.shape.match.unwrap())),
  tolerance: optional(z.union([z.number(), Id], "expected a text or a number")),
  split: optional(z.string().trim()),
  group: optional(Id),
  tags: z.union([z.array(z.string()), z.string().transform((tags) => tags.split(/[,;]/))]).default([]),
});

export const qa: Format = {
  flags: ["match"],
  files: DATA_FILE,
  async *read(file, { flags }) {
    const numberOf = numberReaderFor(() => numberTextsIn(file));
    for await (const found of readRecords(file, Question)) {
      const { id, question, answer: given, tolerance, split, group, tags, match = flags.match } = found.value;
      // How a fraction or a long number was written is lost once it has been read as a number.
      const rule = match ?? (typeof given === "number" && !Number.isInteger(given) ? "numeric" : "exact");
      if (typeof given === "number" && rule !== "numeric" && Math.abs(given) > Number.MAX_SAFE_INTEGER)
        throw new InputError(`${found.where}: its "answer" has more digits than a number can hold. Put it in quotes.`);
      const answer = String(given);
      if (tolerance && rule !== "numeric" && numberIn(String(tolerance)) !== 0)
        throw new InputError(`${found.where}: it has a "tolerance", but its match is ${rule}. Make that numeric.`);
      if (String(tolerance).includes("%"))
        throw new InputError(`${found.where}: "tolerance" is a difference, and not a share. Write it without the %.`);
      const gold =
        rule === "numeric"
          ? { answer: await numberOf(given, found), tolerance: tolerance && (await numberOf(tolerance, found)) }
          : { answer };
      yield {
        where: found.where,
        id,
        prefix: "q",
        split,
        tags: tags.flatMap((tag) => tag.trim() || []),
        make: (store) => ({
          prompt: `${question}\n\nPut the answer alone${rule === "numeric" ? ", as one number," : ""} in \`${ANSWER_FILE}\`.`,
          settings: { rule, write: [ANSWER_FILE], group },
          hidden: goldOf(store, gold),
          solution: rule === "pattern" ? EMPTY : treeOf(store, { [ANSWER_FILE]: `${gold.answer}\n` }),
        }),
      };
    }
  },
};

async function* numberTextsIn(file: string): AsyncGenerator<string> {
  for await (const { value } of readRecords(file, Question))
    yield* [value.answer, value.tolerance].filter((cell) => typeof cell === "string");
}
