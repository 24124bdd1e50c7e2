import type { Draws } from "../../stats/draws.js";
import { TOPICS } from "../../tasks/formats/counting.js";

/** How often it gives a note the wrong topic. */
const SLIP_RATE = 0.001;

/** As the script agent, it knows the bundled counting tasks: it hands out parts, judges the notes of one, and adds up. */
export function writeScript(task: string, hasChildren: boolean, draws: Draws): string {
  const [, user, topic] = /^How many notes (?:by user (\d+) )?are about (\w+)/.exec(task) ?? [];
  const notes = [...task.matchAll(/^(\d+) \| user \d+ \| (.+)$/gm)];
  if (notes.length > 0) {
    const topics = Object.keys(TOPICS);
    const topicOf = (text = "") =>
      draws.next() < SLIP_RATE
        ? draws.pick(topics)
        : topics.find((each) => TOPICS[each]?.some((phrase) => text.toLowerCase().includes(phrase)));
    return `const topics = ${JSON.stringify(notes.map(([, , text]) => topicOf(text) ?? "other").join(" "))}.split(" ");
const counts = {};
topics.forEach((topic, index) => { mark(index, topic); counts[topic] = (counts[topic] ?? 0) + 1; });
answer(counts);`;
  }
  if (!topic && !task.startsWith("Which topic has the most notes"))
    return 'impede("(simulated) This task is not in my phrase book.");';
  if (!hasChildren)
    return `const lines = input.trim().split("\\n")${user ? `.filter((line) => line.includes("| user ${user} |"))` : ""};
for (let at = 0; at < lines.length; at += 400) invoke("Count these notes by topic.\\n" + lines.slice(at, at + 400).join("\\n"));`;
  return `const count = (topic) => children.reduce((sum, child) => sum + (JSON.parse(child.answer)[topic] ?? 0), 0);
answer(${topic ? `count("${topic}")` : `${JSON.stringify(Object.keys(TOPICS).sort())}.sort((a, b) => count(b) - count(a))[0]`});`;
}
