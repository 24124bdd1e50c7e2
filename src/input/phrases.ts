/** Comparing texts by their words, whatever the letter case and the punctuation. */

/** Lower-case words with a space on each side, so that `includes` matches whole words. */
export const spacedWords = (text: string): string => ` ${wordsIn(text).join(" ")} `;

export const hasWords = (text: string): boolean => wordsIn(text).length > 0;

/** Every run of `length` words in a row, in the form of `spacedWords`. */
export function phrasesIn(text: string, length: number): string[] {
  const words = wordsIn(text);
  return words.slice(length - 1).map((_, start) => ` ${words.slice(start, start + length).join(" ")} `);
}

const wordsIn = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
