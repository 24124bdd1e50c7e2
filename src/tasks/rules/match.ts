import { runInNewContext } from "node:vm";
import * as z from "zod";
import { matching } from "./rule.js";

const Text = z.strictObject({ answer: z.string().trim().min(1) });

const plain = (text: string): string => text.normalize().trim().replaceAll(/\s+/g, " ");

export const exact = matching(Text, (answer, gold) => plain(answer) === plain(gold.answer));

export const caseless = matching(
  Text,
  (answer, gold) => plain(answer).toLowerCase() === plain(gold.answer).toLowerCase(),
);

/** An answer with several numbers is wrong. */
export const numeric = matching(
  z.strictObject({ answer: z.number(), tolerance: z.number().min(0).optional() }),
  (answer, { answer: gold, tolerance = 0 }) => {
    const found = numberIn(answer);
    return (
      found !== undefined && Math.abs(found - gold) <= (tolerance && tolerance + 4 * Number.EPSILON * Math.abs(gold))
    );
  },
);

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

/**
 * The one number in a text, with words or a unit around it that leave its value alone. Commas group thousands where they
 * can, and are a decimal mark where they cannot.
 */
export function numberIn(text: string): number | undefined {
  const found = NUMBER.exec(text);
  if (!found) return undefined;
  const [whole, sign, digits = ""] = found;
  const before = text.slice(0, found.index);
  const after = text.slice(found.index + whole.length);
  if (ALTERING.test(`${before} ${after}`) || /^\s*[-\u2212] +$/.test(before) || /^(!|[kKMB]\b|bn\b)/.test(after))
    return undefined;
  const value = Number(
    /^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(digits) ? digits.replaceAll(",", "") : digits.replace(",", "."),
  );
  return Number.isFinite(value) ? (sign ? -value : value) : undefined;
}

const NUMBER = /((?<!\p{L})[-\u2010-\u2015\u2212])?\p{Sc}?((?:(?<![\p{L}.])\.)?\d+(?:[.,]\d+){0,20}(?:e[+-]?\d+)?)/iu;
const ALTERING = /[\p{N}√π<>≠^]|\b(hundred|thousand|[mb]illion|trillion|dozen|minus|negative|not|sqrt|pi)s?\b/iu;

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
