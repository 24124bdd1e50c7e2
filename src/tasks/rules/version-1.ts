import { aggregateBy } from "./aggregate.js";
import { caselessBy, exactBy, numericBy } from "./match.js";
import { RULES } from "./rules.js";
import { failuresLast, testLogBy } from "./test-log.js";
import { django, pytest, sympy } from "./test-log-lines.js";

/** The rules of experiments that began under version 1 of the judge. Do not improve them. */
export const RULES_V1: typeof RULES = {
  ...RULES,
  exact: exactBy((text) => text),
  caseless: caselessBy((text) => text),
  numeric: numericBy(numberIn),
  "test-log": testLogBy({ pytest: (lines) => failuresLast(pytest(lines)), django, sympy }),
  aggregate: aggregateBy((reply) => [...reply.matchAll(/\\boxed\{(?:\\text\{)?([^{}]*)\}/g)].at(-1)?.[1]),
};

function numberIn(text: string): number | undefined {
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
