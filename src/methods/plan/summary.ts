import { join } from "node:path";
import { STALL_AFTER } from "../../../shell/ralph.js";
import { dataOf } from "../../record/events.js";
import { decisionsOf, resultsOf } from "../../record/method-steps.js";
import type { RecordOf } from "../../record/record.js";
import { lastVerdictOf, type RunState, runsOf } from "../../record/runs.js";
import { sum } from "../../record/spend.js";
import { describeVerdict } from "../../record/words.js";
import { readOr } from "../../report/source.js";
import { grouped } from "../../stats/grouped.js";
import { isDraftPlace } from "../run/contract.js";
import { lastWordsOf } from "../run/last-words.js";
import { repositoryOf } from "../run/repository.js";
import { droppedIn } from "../run/summary.js";
import { FrozenPlan, fileOfStory, type PlanContract, storyAt } from "./contract.js";
import { isDone, JudgeRed, STORY_REASONS, StoryEnded } from "./decisions.js";
import { isManifest } from "./manifests.js";
import { PatchesSaved } from "./steps.js";

export function planSummary({ contract, events, blobs, dir }: RecordOf<PlanContract>) {
  const titles = new Map(
    readOr(
      () => blobs.getDoc(contract.plan, FrozenPlan).stories.map(({ number, title }) => [number, title] as const),
      () => [],
    ),
  );
  const endings = new Map(decisionsOf(events, StoryEnded).map((ended) => [ended.story, ended]));
  const patches = new Map(resultsOf(events, PatchesSaved).map(({ story, kinds }) => [story, kinds]));
  const runs = grouped(
    [...runsOf(events).values()].filter(({ place }) => !isDraftPlace(place)),
    ({ place }) => storyAt(place),
  );
  const calls = grouped(dataOf(events, "call.ended"), ({ place }) => storyAt(place));

  const stories = contract.order.map((number) => {
    const ended = endings.get(number);
    const run = runs.get(number)?.at(-1);
    const attempts = runs.get(number)?.flatMap((each) => each.attempts) ?? [];
    const last = attempts.at(-1);
    const files = ended?.files ?? [];
    const patchOf = (kind: "change" | "dropped") =>
      patches.get(number)?.includes(kind) ? join(dir, fileOfStory(number, kind)) : null;
    return {
      number,
      title: titles.get(number) ?? "(withheld)",
      outcome: ended?.outcome ?? "interrupted",
      commit: ended?.commit ?? null,
      done: ended !== undefined && isDone(ended),
      alreadyGreen: ended?.reason?.code === "already-green",
      reason: ended?.reason
        ? STORY_REASONS.describe(ended.reason)
        : ended
          ? whyEnded(ended.outcome, run)
          : "the plan stopped before it ended",
      attempts: attempts.length,
      spend: sum((calls.get(number) ?? []).map(({ spend }) => spend)),
      files,
      hiddenTests: ended?.hiddenTests ?? null,
      dependencies: ended?.dependencies ?? [],
      flag: ended?.flag?.text ?? null,
      suspicions: (run && lastVerdictOf(run)?.suspicions) ?? [],
      // A manifest that gained a dependency was dropped first, and then taken.
      dropped: droppedIn(attempts).filter(
        ({ path }) => !(ended?.dependencies && isManifest(path) && files.includes(path)),
      ),
      unjudged: last?.judged?.unjudged ?? [],
      said: last ? lastWordsOf(last.worked, blobs) : null,
      patch: patchOf("change"),
      droppedPatch: patchOf("dropped"),
    };
  });
  return {
    repository: repositoryOf(contract, dir),
    branch: contract.branch,
    base: contract.base,
    /** Null where the project's judge was green at the start, or there is none. */
    failingAtStart: decisionsOf(events, JudgeRed)[0]?.names ?? null,
    stories: stories.sort((a, b) => a.number - b.number),
  };
}
export type PlanResult = ReturnType<typeof planSummary>;

function whyEnded(outcome: string, run: RunState | undefined): string {
  const verdict = run && lastVerdictOf(run);
  const judged = verdict ? describeVerdict(verdict, true) : "";
  if (outcome === "over-budget") return "its own cap cannot pay for another call";
  return outcome === "stalled"
    ? `the agent handed in the same tree ${STALL_AFTER} times: ${judged}`
    : (run?.reason ?? judged);
}
