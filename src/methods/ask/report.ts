import { WORK_ENDINGS } from "../../record/words.js";
import { withCode } from "../../report/document.js";
import type { Finding, Summary } from "../../report/method.js";
import type { askSummary } from "./summary.js";

export function reportAnswer({ answer, said, ending }: Summary<ReturnType<typeof askSummary>>): Finding {
  const why = ending === "finished" ? "the agent said nothing" : WORK_ENDINGS[ending ?? "no-answer"];
  const saidSection = withCode("What it said", said);
  const common = { sure: "Nothing has checked it.", unshown: "That the answer is right." };
  if (answer === null)
    return {
      ...common,
      found: "The agent gave no answer.",
      headline: ending ? `No answer: ${why}.` : "No answer.",
      sections: saidSection,
    };
  return {
    ...common,
    found: "The agent answered.",
    headline: `${answer}\n\nUnjudged: nothing has checked this answer.`,
    appendix: () => saidSection,
  };
}
