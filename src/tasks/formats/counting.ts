import * as z from "zod";
import { Draws } from "../../stats/draws.js";
import { INPUT_FILES } from "../task.js";
import { type Format, replyTask, treeOf } from "./format.js";

/** Long lists of notes whose topics are not written down, with questions that need every note judged and then counted. */

export const Counting = z.object({
  tokens: z
    .int()
    .min(100)
    .max(8_000_000)
    .default(10_000)
    .describe("the length of each task's text, at four characters a token"),
  count: z.int().min(1).max(1000).default(9).describe("how many tasks"),
  seed: z.int().default(1).describe("the random seed of every draw"),
});

const CHARACTERS_PER_TOKEN = 4;
const USERS = 8;

/** No note holds its topic's own name. */
export const TOPICS: Readonly<Record<string, readonly string[]>> = {
  weather: [
    "hail rattled the roof",
    "fog hid the far bank",
    "the wind swung north and rose",
    "frost lay on the grass until noon",
    "thunder rolled for an hour",
    "the drizzle never let up",
    "a heat haze hung over the fields",
    "snow drifted against the gate",
  ],
  cooking: [
    "the dough needed more kneading",
    "the onions caught in the pan",
    "the soup wanted salt",
    "the pastry came out flaky",
    "the rice boiled over",
    "the sauce thickened too fast",
    "the lamb was marinated overnight",
    "the custard curdled",
  ],
  travel: [
    "the connecting train had already left",
    "our luggage went to the wrong airport",
    "the ferry sailed half empty",
    "the hotel had lost our booking",
    "the passport queue moved quickly",
    "the coach broke down near the border",
    "we boarded from the last gate",
    "the sleeper car was full",
  ],
  money: [
    "the loan's interest went up",
    "the invoice was paid late",
    "the shares fell again",
    "the rent took half the wages",
    "the tax refund arrived",
    "the bank waived its fee",
    "the savings account was emptied",
    "the pension fund reported a loss",
  ],
};
const OPENINGS = [
  "",
  "On that day ",
  "To our surprise ",
  "Once again ",
  "As I told you, ",
  "For the second time ",
  "I am told that ",
  "In the end ",
];

export const counting = ({ tokens, count, seed }: z.infer<typeof Counting>): Format => ({
  flags: [],
  *read() {
    for (let number = 0; number < count; number++) {
      const kind = (["count", "commonest", "count-by-user"] as const)[number % 3] ?? "count";
      yield {
        where: `task ${number}`,
        prefix: "counting",
        tags: [kind, `${tokens} tokens`],
        make(store) {
          const draws = new Draws(seed, "counting", tokens, number);
          const notes = notesOf(tokens * CHARACTERS_PER_TOKEN, draws);
          const { question, answer } = ask(kind, notes, draws);
          const prompt = `${question}\n\nEach of the ${notes.length} lines of \`${INPUT_FILES[1]}\` is one note, on one of these topics: ${Object.keys(TOPICS).join(", ")}. The topic is not written down. Give the answer alone.`;
          const gold = { answer, kind: kind === "commonest" ? "text" : "integer" };
          const text = notes.map(({ line }) => `${line}\n`).join("");
          return {
            ...replyTask(store, prompt, "aggregate", gold, answer),
            workspace: treeOf(store, { [INPUT_FILES[1]]: text }),
          };
        },
      };
    }
  },
});

type Note = { topic: string; user: number; line: string };

/** The topics' shares are drawn for each text, so that a quarter of its length is no good guess. */
function notesOf(length: number, draws: Draws): Note[] {
  const shares = new Map(Object.keys(TOPICS).map((topic) => [topic, 0.2 + draws.next()]));
  const notes: Note[] = [];
  for (let written = 0; written < length; ) {
    const topic = draws.weighted([...shares.keys()], (each) => shares.get(each) ?? 0) ?? "";
    const user = 1 + Math.floor(draws.next() * USERS);
    const sentence = `${draws.pick(OPENINGS)}${draws.pick(TOPICS[topic] ?? [])}.`.replace(/^./, (first) =>
      first.toUpperCase(),
    );
    const line = `${notes.length + 1} | user ${user} | ${sentence}`;
    written += line.length + 1;
    if (written <= length) notes.push({ topic, user, line });
  }
  return notes;
}

function ask(kind: string, notes: readonly Note[], draws: Draws): { question: string; answer: string } {
  const { topic = "", user = 1 } = draws.pick(notes) ?? {};
  const on = (wanted: string) => notes.filter((note) => note.topic === wanted);
  if (kind === "count") return { question: `How many notes are about ${topic}?`, answer: String(on(topic).length) };
  if (kind === "count-by-user")
    return {
      question: `How many notes by user ${user} are about ${topic}?`,
      answer: String(on(topic).filter((note) => note.user === user).length),
    };
  const [commonest = ""] = Object.keys(TOPICS)
    .sort()
    .sort((a, b) => on(b).length - on(a).length);
  return { question: "Which topic has the most notes? Of equals, name the first in the alphabet.", answer: commonest };
}
