import { runInNewContext } from "node:vm";
import * as z from "zod";
import { withoutFonts } from "./latex.js";
import { numberIn } from "./number.js";
import { matching } from "./rule.js";

const Text = z.strictObject({ answer: z.string().trim().min(1) });

const plain = (text: string): string => text.normalize().trim().replaceAll(/\s+/g, " ");

/** `read` is applied to the answer and to the gold before they are compared. */
export const exactBy = (read: (text: string) => string) =>
  matching(Text, (answer, gold) => plain(read(answer)) === plain(read(gold.answer)));

export const caselessBy = (read: (text: string) => string) =>
  matching(Text, (answer, gold) => plain(read(answer)).toLowerCase() === plain(read(gold.answer)).toLowerCase());

export const numericBy = (read: (text: string) => number | undefined) =>
  matching(
    z.strictObject({ answer: z.number(), tolerance: z.number().min(0).optional() }),
    (answer, { answer: gold, tolerance = 0 }) => {
      const found = read(answer);
      return (
        found !== undefined && Math.abs(found - gold) <= (tolerance && tolerance + 4 * Number.EPSILON * Math.abs(gold))
      );
    },
  );

export const exact = exactBy(withoutFonts);
export const caseless = caselessBy(withoutFonts);
/** An answer with several numbers is wrong. */
export const numeric = numericBy(numberIn);

export const Pattern = z.string().refine(isPattern, "expected a regular expression");

export const pattern = matching(z.strictObject({ answer: Pattern.min(1) }), (answer, gold) =>
  isFound(gold.answer, answer.trim()),
);

/** An answer can make a pattern backtrack for ever, so the match runs under node:vm's timeout. */
export function isFound(source: string, text: string): boolean {
  try {
    return runInNewContext("pattern.test(text)", { pattern: compiled(source), text }, { timeout: 2000 });
  } catch {
    return false;
  }
}

/** JavaScript has no leading (?i), which people bring from other languages. */
function compiled(source: string): RegExp {
  const [prefix = "", flags] = /^\(\?([ims]+)\)/.exec(source) ?? [];
  return new RegExp(source.slice(prefix.length), flags);
}

function isPattern(source: string): boolean {
  try {
    return Boolean(compiled(source));
  } catch {
    return false;
  }
}
