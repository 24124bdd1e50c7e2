import { dataOf } from "../../record/events.js";
import type { RecordOf } from "../../record/record.js";

export function askSummary({ events, blobs }: RecordOf) {
  const [worked] = dataOf(events, "attempt.worked");
  if (!worked) return { judged: false, ending: null, answer: null, said: null };
  const said = blobs.isWithheld(worked.said.blob) ? "(withheld)" : blobs.text(worked.said);
  const isAnswered = worked.ending === "finished" && said.trim() !== "";
  return { judged: false, ending: worked.ending, answer: isAnswered ? said : null, said };
}
