import type { Blobs } from "../../spine/blobs.js";
import type { invocationsAt } from "../record/invocation-trees.js";
import { describeSignal } from "../record/invocations.js";
import { clipped, count, oneLine } from "./text.js";

/** A line for each invocation, with its signals beneath it. A version that differs from its parent's is named by its blob. */
export function drawTree(invocations: ReturnType<typeof invocationsAt>, blobs: Blobs): string {
  const byId = new Map(invocations.map((each) => [each.id, each]));
  const parentOf = (id: string) => id.slice(0, Math.max(0, id.lastIndexOf(".")));
  const hasNext = (id: string) => byId.has(id.replace(/\d+$/, (number) => String(Number(number) + 1)));
  const stem = (id: string): string => (id.includes(".") ? stem(parentOf(id)) + (hasNext(id) ? "|  " : "   ") : "");
  const quote = (text: string) => JSON.stringify(clipped(oneLine(text.slice(0, 200)), 60));
  return invocations
    .flatMap((own) => {
      const { id, prompt, end, signals } = own;
      const parent = byId.get(parentOf(id));
      const versions = (["constitution", "step"] as const).flatMap((part) =>
        own[part].blob === parent?.[part].blob ? [] : `${part} ${own[part].blob.slice(0, 12)}`,
      );
      const ending = end
        ? `${end.outcome} in ${count(end.steps, "step")}: ${quote(blobs.text(end.answer))}`
        : "not ended";
      const branch = parent ? stem(parent.id) + (hasNext(id) ? "|- " : "`- ") : "";
      return [
        `${branch}${id} ${quote(blobs.text(prompt))} ${ending}${versions.length > 0 ? ` [${versions.join(", ")}]` : ""}`,
        ...signals.map(
          (signal) => `${stem(id)}${byId.has(`${id}.1`) ? "|" : " "}  ! ${oneLine(describeSignal(signal))}`,
        ),
      ];
    })
    .join("\n");
}
