import * as z from "zod";
import { total } from "../../stats/sums.js";
import { type Rule, resultsOf } from "./rule.js";

/** `scales` is for an amount, which an answer may give in thousands, millions or billions. A ratio has one scale. */
const Figure = z.strictObject({ value: z.number(), scales: z.boolean() });
type Figure = z.infer<typeof Figure>;

const Gold = z.strictObject({
  criteria: z
    .array(z.strictObject({ figures: z.array(Figure).min(1), severity: z.number().positive(), mustPass: z.boolean() }))
    .min(1),
});

/** A criterion is met if the answer holds each of its figures. The score is 0 if one that must pass is not. */
export const figures: Rule<z.infer<typeof Gold>> = {
  reads: "answer",
  gold: Gold,
  caveat: "Unofficial: this judge only looks for a rubric's numbers in the answer, and is not the benchmark owner's.",
  mark(answer, { criteria }) {
    const said = numbersIn(answer).flatMap(({ value, isBracketed }) => (isBracketed ? [value, -value] : value));
    const isSaid = ({ value, scales }: Figure) =>
      (scales ? SCALES : [1]).some((scale) =>
        said.some((each) => Math.abs(each * scale - value) <= Math.max(0.011, 0.005 * Math.abs(value))),
      );
    const marked = criteria.map((criterion) => ({ ...criterion, isMet: criterion.figures.every(isSaid) }));
    const weight = (some: typeof marked) => total(some.map(({ severity }) => severity));
    const ungated = weight(marked.filter(({ isMet }) => isMet)) / weight(marked);
    return {
      ...resultsOf(marked.map(({ isMet }, index) => [`criterion ${index + 1}`, isMet])),
      score: marked.some(({ mustPass, isMet }) => mustPass && !isMet) ? 0 : ungated,
      subscores: { ungated },
    };
  },
};

/**
 * The figures that a criterion asserts. Dates, years and small counts are left out, as they only say which figure is
 * meant.
 */
export function figuresIn(criterion: string): Figure[] {
  return numbersIn(criterion.replaceAll(DATE, " "))
    .filter(({ value, isBare }) => !isBare || (value >= 10 && !(value >= 1900 && value <= 2100)))
    .map(({ value, isBracketed, isRatio }) => ({ value: isBracketed ? -value : value, scales: !isRatio }));
}

const SCALES = [1, 1e3, 1e6, 1e9, 1e-3, 1e-6, 1e-9];

const DATE =
  /\b\d{1,2}\/\d{1,2}\/\d{2,4}\b|\b\d{4}-\d\d-\d\d\b|\b(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d{1,2}\b|\b10-[KQ]\b|'\d\d[AE]?\b/g;

const NUMBER =
  /(?<![\w.,])(negative |[-\u2212])?(\$?\(?\$?)([-\u2212])?(\d+(?:,\d{3})*(?:\.\d+)?)( ?%|x\b| ?bps\b| basis points| percentage points)?(\))?/gi;

/** The numbers in a text. One in brackets may be an accountant's negative or an ordinary aside, so it is flagged. */
function numbersIn(text: string) {
  return [...text.matchAll(NUMBER)].map(([, minus, lead = "", inner, digits = "", unit, close]) => ({
    value: Number(digits.replaceAll(",", "")) * (minus || inner ? -1 : 1),
    isBracketed: lead.includes("(") && close !== undefined && !minus && !inner,
    isRatio: unit !== undefined,
    isBare: !lead.includes("$") && !unit && /^\d+$/.test(digits),
  }));
}
