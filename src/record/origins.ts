import { grouped } from "../stats/grouped.js";
import type { Contract } from "./contract.js";
import { PairedUnit } from "./decisions.js";
import type { Event } from "./events.js";
import { decisionsOf } from "./method-steps.js";
import { compareFixedSize } from "./pair-statistics.js";

/** The tags that say how a task of `ralph tasks from-git` was made. */
export const MINED = "mined";
export const SYNTHETIC = "synthetic";

const STAGES: readonly PairedUnit["stage"][] = ["compare", "validation", "scorecard"];

/** Each comparison's result on the synthetic tasks and on the others apart. Undefined unless the suite has both. */
export function gainsByOrigin({ tasks }: Contract, events: readonly Event[]) {
  const originOf = new Map(
    tasks.map(({ id, tags = [] }) => [id, [SYNTHETIC, MINED].find((tag) => tags.includes(tag)) ?? "other"]),
  );
  const origins = [...new Set(originOf.values())].sort();
  if (!origins.includes(SYNTHETIC) || origins.length < 2) return undefined;
  const byStage = grouped(decisionsOf(events, PairedUnit), ({ stage }) => stage);
  return STAGES.flatMap((stage) =>
    origins.flatMap((origin) => {
      const own = (byStage.get(stage) ?? [])
        .map((unit) => ({ ...unit, pairs: unit.pairs.filter(({ task }) => originOf.get(task) === origin) }))
        .filter(({ pairs }) => pairs.length > 0);
      if (own.length === 0) return [];
      const { units, rates, gain, interval } = compareFixedSize(own, { alpha: 0.05, maxMissing: 1 });
      return { stage, origin, units, rates, gain, interval };
    }),
  );
}
