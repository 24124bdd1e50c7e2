import type { Blobs } from "../../../spine/blobs.js";
import { listed } from "../../record/words.js";
import type { Plan } from "../../report/method.js";
import { loadTask } from "../../tasks/task.js";
import { accessRows } from "../run/plan.js";
import { FrozenPlan, type PlanContract } from "./contract.js";
import type { Story } from "./story.js";

export function describeWork(contract: PlanContract, blobs: Blobs): Plan {
  const { branch, base, repository, uncommitted, withheld, tasks } = contract;
  const { stories, judge = "" } = blobs.getDoc(contract.plan, FrozenPlan);
  const open = stories.filter(({ isTicked }) => !isTicked).length;
  const repositoryRows = tasks.flatMap(({ task: ref }) => {
    const task = loadTask(ref, blobs);
    const named = (task.settings.protect ?? []).filter((path) => !withheld.includes(path));
    return [
      ["protected", ["tests, runner configuration, dependencies", listed(named, 8)].filter(Boolean).join(", ")],
      ...accessRows(task, withheld),
    ];
  });
  return {
    work: `${open} ${open === 1 ? "story" : "stories"} in ${repository}, on the branch ${branch} from ${base.slice(0, 12)}`,
    maxRuns: null,
    rows: [["judge", judge], ...repositoryRows, ...stories.map(storyRow)].filter(([, value]) => value),
    notes: uncommitted.length > 0 ? [`Warning: uncommitted changes are left out: ${listed(uncommitted)}`] : [],
  };
}

function storyRow({ number, title, isTicked, judge, after, mayAddDependencies }: Story): string[] {
  const terms = [
    judge ?? "tests to draft",
    after.length > 0 && `after ${after.join(", ")}`,
    mayAddDependencies && "may add dependencies",
  ];
  return [`story ${number}`, `${title} (${isTicked ? "ticked" : terms.filter(Boolean).join("; ")})`];
}
