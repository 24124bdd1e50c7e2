import { join } from "node:path";
import { folder, ralph } from "./world.js";

export const jsonl = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

/** A file with this content. A list is written as JSONL. */
export const file = (name, content) =>
  join(folder({ [name]: Array.isArray(content) ? jsonl(content) : content }), name);

export async function imported(format, source, ...flags) {
  const suite = join(folder(), "suite");
  return { suite, ...(await ralph(["tasks", "import", format, source, "--to", suite, "--json", ...flags])) };
}

/** Judges answers: a file of them, or a list. `marks` has a G for each green and a dot for any other run. */
export async function judged(suite, answers, ...flags) {
  const path = typeof answers === "string" ? answers : file("answers.jsonl", answers);
  const result = await ralph(["eval", suite, "--answers", path, "--json", ...flags]);
  return { ...result, marks: result.json.runs?.map(({ outcome }) => (outcome === "green" ? "G" : ".")).join("") };
}
