import { distance } from "fastest-levenshtein";

/** Bad input. The message names the file or flag, what was expected and what to do. Nothing has been spent. */
export class InputError extends Error {
  /**
   * A long message is cut in the middle, where it may quote megabytes of input. Its ends give the place and the remedy.
   */
  constructor(message: string) {
    super(message.length > 2 * KEPT ? `${message.slice(0, KEPT)} [...] ${message.slice(-KEPT)}` : message);
  }
}

const KEPT = 4000;
/** Longer names get no hint: nobody types them, and edit distance takes quadratic time. */
const MAX_NAME = 200;

/** A hint for a misspelt name, or nothing. */
export function didYouMean(name: string, known: readonly string[]): string {
  const plain = (text: string) => text.toLowerCase().replaceAll(/[-_ ]/g, "");
  if (name.length > MAX_NAME) return "";
  const [nearest] = known
    .filter((each) => each.length <= MAX_NAME)
    .map((each) => ({ each, apart: distance(plain(name), plain(each)) }))
    .sort((a, b) => a.apart - b.apart);
  return nearest?.each && nearest.apart <= 2 ? ` Did you mean "${nearest.each}"?` : "";
}
