import * as z from "zod";
import type { Store } from "../../../shell/tree.js";
import { InputError } from "../../input/error.js";
import { readRecords } from "../../input/records.js";
import { type Answer, type Draft, firstText, Generated, Id, PYTHON, runner, treeOf } from "./format.js";

export const SOLUTION = "solution.py";

interface Program {
  readonly prompt: string;
  /** What the solution's file holds at the start. */
  readonly stub: string;
  readonly reference: string;
  /** The text of the program around the solution. */
  readonly before?: string;
  readonly after: string;
  readonly seconds: number;
  /** The solution goes in as a string literal, and not as code. */
  readonly quoted?: boolean;
}

/** A task that is green if one Python program, with the solution inside it, runs to its end. */
export function programTask(
  store: Store,
  { prompt, stub, reference, before = "", after, seconds, quoted }: Program,
): Draft {
  return {
    prompt,
    settings: {
      judge: `${PYTHON} -I judge/program.py ${seconds}${quoted ? " --quoted" : ""}`,
      timeoutS: seconds + 60,
      write: [SOLUTION],
    },
    workspace: treeOf(store, { [SOLUTION]: stub }),
    hidden: treeOf(store, {
      "judge/program.py": runner("program.py"),
      "judge/before.py": before,
      "judge/after.py": after,
    }),
    solution: treeOf(store, { [SOLUTION]: reference }),
  };
}

const Sample = z.object({
  task_id: Id,
  completion: Generated,
  generation: Generated,
  solution: Generated,
});

/** A `completion` or a `generation` goes on from the prompt. A `solution` is the whole file. */
export async function* samples(file: string): AsyncGenerator<Answer> {
  for await (const { where, value } of readRecords(file, Sample)) {
    const text = firstText(value.solution, value.completion, value.generation);
    if (text === undefined) throw new InputError(`${where}: expected a "completion", a "generation" or a "solution".`);
    yield {
      where,
      task: { id: value.task_id },
      text,
      ...(typeof value.solution !== "string" && { as: "continuation" }),
    };
  }
}
