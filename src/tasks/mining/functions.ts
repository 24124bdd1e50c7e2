import type { Span } from "./span.js";

const MIN_BODY_LINES = 3;

/** The named functions and methods of a JavaScript, TypeScript or Python file that are long enough to be a task. */
export async function functionsIn(path: string, text: string): Promise<Span[]> {
  const found = path.endsWith(".py")
    ? pythonFunctions(text)
    : /(?<!\.d)\.[cm]?[jt]sx?$/.test(path)
      ? (await import("./script-functions.js")).scriptFunctions(path, text)
      : [];
  return found.filter(({ start, end }) => text.slice(start, end).trim().split("\n").length >= MIN_BODY_LINES);
}

export function blanked(path: string, text: string, { start, end }: Span): string {
  const indent = /[ \t]*(?=\S)/.exec(text.slice(start, end))?.[0] ?? "";
  const closing = /[ \t]*$/.exec(text.slice(Math.max(start, end - 200), end))?.[0] ?? "";
  const body = path.endsWith(".py")
    ? `${indent}raise NotImplementedError\n`
    : `\n${indent}throw new Error("not implemented");\n${closing}`;
  return text.slice(0, start) + body + text.slice(end);
}

/**
 * Finds bodies by indentation. The docstring is kept, as it describes the task. A wrong match is caught when the task
 * is checked.
 */
function pythonFunctions(text: string): Span[] {
  const headers =
    /^( {0,4}|\t?)(?:async )?def (\w+)\((?:.*\r?\n){0,30}?.*:[ \t]*(?:#.*)?\r?\n(?:\s*r?("""|''')[\s\S]*?\3[ \t]*\r?\n)?/gm;
  return [...text.matchAll(headers)].flatMap((match) => {
    const [header, indent = "", name = ""] = match;
    const start = match.index + header.length;
    const body = new RegExp(`(?:(?:[ \\t]*\\r?\\n)*${indent}[ \\t]+\\S.*\\r?(?:\\n|$))+`, "y");
    body.lastIndex = start;
    return name.startsWith("__") || !body.test(text) ? [] : [{ name, start, end: body.lastIndex }];
  });
}
