import { stripVTControlCharacters } from "node:util";

/** The text, or its start and end with a note of how much is missing between them. */
export function excerpt(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const half = Math.floor(maxLength / 2);
  // A cut through a surrogate pair would make text that some providers refuse.
  const head = text.slice(0, half).replace(/[\ud800-\udbff]$/, "");
  const tail = text.slice(-half).replace(/^[\udc00-\udfff]/, "");
  return `${head}\n[${text.length - head.length - tail.length} characters cut]\n${tail}`;
}

/** Puts a text in a Markdown code fence that is longer than any fence inside it. */
export function fenced(text: string, language = ""): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

/**
 * Shortens test output for a prompt. Passing tests and Node's own stack frames would crowd out the failures, and
 * timings would make every prompt differ.
 */
export function essentials(output: string): string {
  const lines = stripVTControlCharacters(output).split(/\r?\n/);
  const noise =
    /^\s*(ok \d+ |✔ |# Subtest: |(# |ℹ )?duration_ms|---$|\.\.\.$|type: '(test|suite)'|(# +)?(at )?.*\(?node:(internal|async_hooks)[/:])/;
  return lines
    .filter((line) => !noise.test(line.slice(0, 300)))
    .map((line) => line.replace(/ \([\d.]+ ?ms\)$/, ""))
    .join("\n")
    .trim();
}
