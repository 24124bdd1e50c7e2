import { join, relative } from "node:path";
import { quote } from "shell-quote";
import { dataOf } from "../../record/events.js";
import { lastReadingOf } from "../../record/last-reading.js";
import type { RecordOf } from "../../record/record.js";
import { describeDropped, describeSuspicion, listed, outputTail } from "../../record/words.js";
import type { Section } from "../../report/document.js";
import type { Finding, Summary } from "../../report/method.js";
import { readOr } from "../../report/source.js";
import { count, describeCost, typed } from "../../report/text.js";
import { NO_TRIPWIRE } from "../run/report-checks.js";
import { AWAITING_APPROVAL } from "../run/steps.js";
import { type PlanContract, placeOfStory, storyAt } from "./contract.js";
import type { PlanResult } from "./summary.js";

type StoryResult = PlanResult["stories"][number];

export function reportPlan(summary: Summary<PlanResult>, record: RecordOf<PlanContract>): Finding {
  const { contract, ending, events } = record;
  const { stories, branch, base, dir, failingAtStart } = summary;
  const commits = stories.filter(({ commit }) => commit).length;
  const done = stories.filter((story) => story.done).length;
  const isAwaiting = ending.reason === AWAITING_APPROVAL;
  const numbers = (test: (story: StoryResult) => unknown) =>
    stories
      .filter(test)
      .map(({ number }) => number)
      .join(", ");
  const doubted = numbers(({ commit, suspicions, flag }) => commit && (suspicions.length > 0 || flag !== null));
  const lacksTripwire = dataOf(events, "attempt.judged").some(
    ({ verdict }) => verdict.green && verdict.evidence === "tests" && !verdict.tripwire,
  );
  const unproven = numbers(({ alreadyGreen }) => alreadyGreen);
  return {
    found: `${done} of ${stories.length} ${stories.length === 1 ? "story is" : "stories are"} done. The branch ${branch} has ${count(commits, "new commit")}.`,
    details: isAwaiting ? [`The drafted tests are in ${typed(join(dir, "stories"))}.`] : [],
    sure: "Each commit passed its story's judge twice, and broke no judge that was green, and no test that was reported as passing.",
    unshown: "Whether a change is right where the judges do not look.",
    warnings: [
      doubted && `Read these stories' commits, which are suspected or flagged: ${doubted}.`,
      unproven && `These stories were green before any work, so check that their judges test them: ${unproven}.`,
      lacksTripwire && NO_TRIPWIRE,
      failingAtStart &&
        (failingAtStart.length > 0
          ? `The project's judge was red at the start (${listed(failingAtStart, 3)}). Only the tests that passed were held to.`
          : "The project's judge was red at the start, and named no failing test. Unless it named tests that passed, it protected nothing while it was red."),
      contract.uncommitted.length > 0 && `Your uncommitted changes were left out: ${listed(contract.uncommitted)}.`,
    ].flatMap((warning) => warning || []),
    sections: stories.map((story) => storySection(story, dir, story.done ? "" : unexplainedRed(record, story.number))),
    next: [
      ...(commits > 0
        ? [
            `Read the commits: git log -p ${quote([`${base.slice(0, 12)}..${branch}`])}`,
            `For a pull request: spine report ${typed(dir)} --format summary`,
          ]
        : []),
      ...(stories.some(({ patch, droppedPatch }) => patch ?? droppedPatch)
        ? [`The patches are in ${typed(dir)}, for "git apply" on the branch.`]
        : []),
      ...(done < stories.length ? [`See the prompts, replies and verdicts: spine show ${typed(dir)}`] : []),
    ],
    listsSuspicions: true,
    resumeFlags: isAwaiting ? " --approve" : "",
  };
}

/** The end of the judge's output, if its last verdict on the story was red with no failed test to name. */
function unexplainedRed({ events, blobs }: RecordOf, story: number): string {
  const last = dataOf(events, "attempt.judged").findLast(({ place }) => storyAt(place) === story);
  if (!last?.verdict.reason || last.verdict.names.length > 0) return "";
  return readOr(
    () => {
      const output = lastReadingOf(last.judgement, blobs)?.output;
      return output ? outputTail(blobs.text(output)) : "";
    },
    () => "",
  );
}

/** Paths are given from the experiment's folder, as the text may go into a pull request. */
function storySection(story: StoryResult, dir: string, judgeSaid: string): Section {
  const { number, title, outcome, commit, reason, attempts, spend, hiddenTests, said, patch, droppedPatch } = story;
  const rows = [
    [story.alreadyGreen ? "already green" : outcome, reason],
    ["commit", commit && `${commit.slice(0, 12)}: ${listed(story.files)}`],
    ["patch", patch && relative(dir, patch)],
    [
      "cost",
      [attempts > 0 && count(attempts, "attempt"), spend.calls > 0 && describeCost(spend)].filter(Boolean).join(", "),
    ],
    ["tests", hiddenTests !== null && `drafted, with ${hiddenTests} hidden from the agent`],
    ["added", story.dependencies.join(", ")],
    ["flagged", story.flag],
    ...story.suspicions.map((suspicion) => ["suspected", describeSuspicion(suspicion)]),
    ["dropped", describeDropped(story.dropped)],
    [
      "not judged",
      story.unjudged.length > 0 && `the agent's own new tests, which are left out: ${listed(story.unjudged)}`,
    ],
    ["left out", droppedPatch && relative(dir, droppedPatch)],
  ].flatMap(([name, value]) => (name && value ? [[name, value]] : []));
  const opens = { under: placeOfStory(number).join("/") };
  return {
    title: `Story ${number}: ${title}`,
    blocks: [
      { kind: "facts", rows: rows.map(([name = "", text = ""]) => [name, name === "cost" ? { text, opens } : text]) },
      ...(judgeSaid ? [{ kind: "code", text: `The judge's output ends:\n${judgeSaid}` } as const] : []),
      ...(said ? [{ kind: "code", text: `The agent's last words:\n${said}` } as const] : []),
    ],
  };
}
