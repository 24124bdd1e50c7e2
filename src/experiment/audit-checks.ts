import { Reading } from "../../shell/verdict.js";
import { jsonIn } from "../input/json.js";
import { markOfReading } from "../lab/checks/command.js";
import { CheckerReply } from "../lab/checks/question.js";
import type { Events } from "../record/events.js";
import type { ExperimentRecord } from "../record/record.js";

/** Works each check's mark out again from the command's exit code or the model's answer, and finds it in its run. */
export function checkDisagreements({ events, blobs }: ExperimentRecord): { line: number; problem: string }[] {
  const answers = new Map<string | undefined, Events["role.answered"]>();
  const marks = new Map<string, Events["check.marked"]>();
  const resultOf = ({ reading, cause }: Events["check.marked"], key: string | undefined): boolean | null => {
    if (reading) return markOfReading(blobs.getDoc(reading, Reading)).passed;
    const value = answers.get(`${key}/checker`)?.value;
    const reply = value && jsonIn(blobs.text(value), CheckerReply);
    return reply ? reply.answer === "yes" : cause === "idle" ? false : null;
  };

  const found: { line: number; problem: string }[] = [];
  for (const { type, data, key, seq: line } of events) {
    if (type === "role.answered") answers.set(key, data);
    if (type === "check.marked") {
      marks.set(`${data.place}\n${data.name}`, data);
      if (resultOf(data, key) !== data.passed)
        found.push({ line, problem: `the check ${data.name} is recorded with another result than its output gives` });
    }
    if (type !== "run.ended") continue;
    for (const { name, passed } of data.checks ?? []) {
      const marked = marks.get(`${data.place}\n${name}`);
      if (!marked || marked.passed !== passed)
        found.push({ line, problem: `the run is recorded with another result of the check ${name} than it got` });
    }
  }
  return found;
}
