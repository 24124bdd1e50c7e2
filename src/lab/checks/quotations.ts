/** Takes quotations of a harness's texts out of what an agent wrote, however they are wrapped, cased or escaped. */

export interface Source {
  readonly text: string;
  /** A single line of code is often written again by chance, so code is removed only where most of it is copied. */
  readonly isProse: boolean;
}

const GAP = "…";
/** A shorter phrase is as likely to be the agent's own. */
const QUOTATION = { words: 4, letters: 16 };

/** A phrase that is also in `open`, such as the task's prompt, tells nothing about the harness and stays. */
export function quotationRemover(sources: readonly Source[], open: string): (text: string) => string {
  const opened = ` ${phraseOf(open)} `;
  const isTelling = (phrase: string) =>
    (phrase.split(" ").length >= QUOTATION.words || phrase.length >= QUOTATION.letters) &&
    !opened.includes(` ${phrase} `);
  const prepared = sources.map(({ text, isProse }) => {
    const lines = text.split("\n").map(phraseOf).filter(Boolean);
    const sentences = isProse ? sentencesIn(text).map(phraseOf).filter(isTelling) : [];
    const telling = lines.filter(isTelling);
    return { lines, telling, sentences, signs: isProse ? sentences : telling };
  });

  return (text) => {
    const whole = ` ${phraseOf(text)} `;
    const isIn = (phrase: string) => whole.includes(` ${phrase} `);
    // An agent that runs a page's commands has not copied the page, so prose is recognised by its sentences.
    const copied = prepared.filter(({ lines, signs }) =>
      signs.length > 0 ? signs.filter(isIn).length > signs.length / 2 : isIn(lines.join(" ")),
    );
    const copiedLines = new Set(copied.flatMap(({ lines }) => lines));
    const phrases = [
      ...prepared.flatMap(({ sentences }) => sentences.filter(isIn)),
      ...copied.flatMap(({ telling }) => telling),
    ];
    return withoutPhrases(text, phrases)
      .split("\n")
      .filter((line) => !copiedLines.has(phraseOf(line)))
      .join("\n");
  };
}

/** Code and short headings are left out: a harness gives those for the agent to reproduce, and a check may ask for them. */
const sentencesIn = (text: string): string[] =>
  text
    .replaceAll(/^ *(```|~~~)[\s\S]*?^ *\1/gm, "")
    .split("\n")
    .filter(
      (line) => !/^[\s*-]*`[^`]+`\W*$/.test(line) && !(/^#+ /.test(line) && wordsIn(line).length <= QUOTATION.words),
    )
    .flatMap((line) => line.replace(/^\s*(\d+[.)]|description:)\s/, "").split(/(?<=[.!?])\s+|(?<=[。！？])/));

/** A tool call's arguments are JSON, in which a line break is written with a letter. */
const wordsIn = (text: string) => [...text.replaceAll(/\\[nrt]/g, "  ").matchAll(/[\p{L}\p{N}]+/gu)];

const phraseOf = (text: string): string =>
  wordsIn(text)
    .map(([word]) => word.toLowerCase())
    .join(" ");

function withoutPhrases(text: string, phrases: readonly string[]): string {
  const words = wordsIn(text);
  const lower = words.map(([word]) => word.toLowerCase());
  const isQuoted = words.map(() => false);
  for (const phrase of new Set(phrases)) {
    const wanted = phrase.split(" ");
    for (let at = lower.indexOf(wanted[0] ?? ""); at >= 0; at = lower.indexOf(wanted[0] ?? "", at + 1))
      if (wanted.every((word, offset) => lower[at + offset] === word)) isQuoted.fill(true, at, at + wanted.length);
  }
  let kept = "";
  let from = 0;
  for (const [at, { index, 0: word }] of words.entries()) {
    if (!isQuoted[at]) continue;
    if (!isQuoted[at - 1]) kept += text.slice(from, index) + GAP;
    from = index + word.length;
  }
  return kept + text.slice(from);
}
