import { phrasesIn } from "../input/phrases.js";
import type { TaskContent } from "./task.js";

/** Prompts are compared in phrases of this many words. A shorter prompt could be anyone's words. */
const PHRASE = 5;
/** So many of a task's own phrases are a copy, however long its prompt is. */
const MAX_OWN_PHRASES = 30;

/** Finds a task's prompt in a harness. One sentence of a longer prompt, such as a rule that it states, is no copy. */
export class PromptCopies {
  readonly #prompts: { all: string[]; own: string[]; firstLine: string[] }[];

  constructor(tasks: readonly Pick<TaskContent, "prompt">[]) {
    const prompts = [...new Set(tasks.map(({ prompt }) => prompt))].map((prompt) => ({
      all: [...phraseSetOf(prompt)],
      firstLine: [...phraseSetOf(prompt.trim().split("\n", 1)[0] ?? "")],
    }));
    const uses = new Map<string, number>();
    for (const phrase of prompts.flatMap(({ all }) => all)) uses.set(phrase, (uses.get(phrase) ?? 0) + 1);
    // A prompt that every task has is a policy, and says nothing of one task.
    this.#prompts = (prompts.length > 1 || tasks.length === 1 ? prompts : []).map((prompt) => ({
      ...prompt,
      own: prompt.all.filter((phrase) => uses.get(phrase) === 1),
    }));
  }

  /** Whether `text` holds a prompt that `before` did not. */
  isCopiedIn(text: string, before: string): boolean {
    const [now = [], then = []] = [text, before].map((each) => this.#copiedIn(phraseSetOf(each)));
    return now.some((isCopied, index) => isCopied && !then[index]);
  }

  #copiedIn(phrases: ReadonlySet<string>): boolean[] {
    const held = (some: readonly string[]) => some.filter((phrase) => phrases.has(phrase)).length;
    return this.#prompts.map(({ all, own, firstLine }) => {
      if (all.length > 0 && held(all) === all.length) return true;
      const isMostlyHeld = held(all) >= 0.8 * all.length && held(own) > 0;
      const asksTheSame = held(firstLine) === firstLine.length && firstLine.some((phrase) => own.includes(phrase));
      return isMostlyHeld || asksTheSame || held(own) >= MAX_OWN_PHRASES;
    });
  }
}

const phraseSetOf = (text: string): Set<string> => new Set(phrasesIn(text, PHRASE));
