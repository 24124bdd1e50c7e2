interface Message {
  readonly text: string;
}

const MIN_LINES = 5;

/**
 * Some agents keep their whole history in one message, which they rewrite on each turn. This returns a function that
 * shortens a new message: a run of lines from the messages that `sent` no longer has becomes a count.
 */
export function withoutRepeatedLines(before: readonly Message[], sent: readonly Message[]): (text: string) => string {
  const kept = new Set(sent.map(({ text }) => text));
  const known = new Set(before.flatMap(({ text }) => (kept.has(text) ? [] : text.split("\n"))));
  return (text) => {
    const runs: { isKnown: boolean; lines: string[] }[] = [];
    for (const line of text.split("\n")) {
      const last = runs.at(-1);
      if (last?.isKnown === known.has(line)) last.lines.push(line);
      else runs.push({ isKnown: known.has(line), lines: [line] });
    }
    return runs
      .flatMap(({ isKnown, lines }) =>
        isKnown && lines.length >= MIN_LINES ? `[${lines.length} lines from the request before]` : lines,
      )
      .join("\n");
  };
}
