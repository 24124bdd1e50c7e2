import { InputError } from "../../input/error.js";
import type { Found } from "../../input/records.js";
import { numberIn } from "../rules/number.js";

/** For each decimal mark, a cell of the file that can be read in no other way. */
type DecimalMarks = Partial<Record<"comma" | "point", string>>;

/**
 * Reads the numbers of one file. `12.500` and `1,250` have two meanings each, so the file's other `cells` are read when
 * one is first met.
 */
export function numberReaderFor(cells: () => AsyncIterable<string>) {
  let marks: DecimalMarks | undefined;
  return async (cell: string | number, { where, separator }: Found<unknown>): Promise<number> => {
    const text = String(cell);
    const digits = digitsIn(text);
    if (typeof cell === "string" && AMBIGUOUS.test(digits)) {
      marks ??= await decimalMarksIn(cells());
      requireOneMeaning(digits, marks, where, separator);
    }
    const value = numberIn(text);
    if (/^-?[\d,]+$/.test(text) && Math.abs(value ?? 0) > Number.MAX_SAFE_INTEGER)
      throw new InputError(`${where}: ${text} has more digits than a number here can hold. Match it as exact.`);
    if (value === undefined || !/^[^\p{L}#]/u.test(text))
      throw new InputError(`${where}: expected one number, but got "${text.slice(0, 60)}".`);
    if (value > 0 && /^[^\d]*\(/.test(text))
      throw new InputError(
        `${where}: the brackets in "${text.slice(0, 60)}" may mean a loss. Write ${value} or -${value}.`,
      );
    return value;
  };
}

const AMBIGUOUS = /^[1-9]\d{0,2}[.,]\d{3}$/;

const digitsIn = (text: string): string => /\d(?:[\d.,]|[\s'’](?=\d{3}))*(?<=\d)/.exec(text.slice(0, 200))?.[0] ?? "";

/** A spreadsheet that separates cells by semicolons most likely writes a decimal comma. */
function requireOneMeaning(digits: string, { comma, point }: DecimalMarks, where: string, separator?: string): void {
  const mark = digits.includes(",") ? "comma" : "point";
  const isSuspect = separator === ";" && (mark === "comma" || point === undefined);
  if (comma === undefined && !isSuspect) return;
  const reason = comma === undefined ? "the file's cells are separated by semicolons" : `the file also has ${comma}`;
  throw new InputError(
    `${where}: the ${mark} in ${digits} may group thousands or mark decimals, as ${reason}. Write ${digits.replace(/[.,]/, "")} or ${digits}0.`,
  );
}

async function decimalMarksIn(cells: AsyncIterable<string>): Promise<DecimalMarks> {
  const marks: DecimalMarks = {};
  for await (const cell of cells) {
    const digits = digitsIn(cell);
    if (AMBIGUOUS.test(digits) || /^\p{L}/u.test(cell) || numberIn(cell) === undefined) continue;
    const [commas = 0, points = 0] = [",", "."].map((mark) => digits.split(mark).length - 1);
    if (points > 1 || (commas === 1 && /,\d+$/.test(digits))) marks.comma ??= digits;
    else if (commas > 1 || points === 1) marks.point ??= digits;
  }
  return marks;
}
