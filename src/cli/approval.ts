import { createInterface } from "node:readline/promises";
import { indented } from "../report/text.js";
import { printToStderr } from "./terminal.js";

/** Shows drafted tests and asks about them. With no terminal to ask in, and no --approve, there is no answer. */
export async function askApproval(
  diff: string,
  isApproved: boolean,
  interrupt: AbortSignal,
): Promise<boolean | undefined> {
  printToStderr(["The agent drafted these tests, and they fail now:", "", indented(diff), ""]);
  if (isApproved) return true;
  if (!process.stdin.isTTY) return undefined;
  // Without terminal handling, Ctrl-C stays a signal and stops the experiment as it does anywhere else.
  const lines = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const closed = new Promise<undefined>((resolve) => lines.once("close", () => resolve(undefined)));
  const asked = lines.question("Do they say what you want? The judge will hold the agent to them. [y/N] ", {
    signal: interrupt,
  });
  const answer = await Promise.race([asked.catch(() => undefined), closed]);
  lines.close();
  return answer === undefined ? undefined : /^y(es)?$/i.test(answer.trim());
}
