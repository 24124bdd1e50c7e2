import { isDeepStrictEqual } from "node:util";
import type { Guard } from "../../shell/guard.js";
import { Judgement, type Read, readsBaseline } from "../../shell/judge.js";
import { Stop } from "../../shell/stop.js";
import type { Changes } from "../../shell/tree.js";
import { Reading, redWithoutTests, type Verdict } from "../../shell/verdict.js";
import type { DocRef } from "../../spine/blobs.js";
import type { SpineEvent } from "../../spine/chain.js";
import { SpineError } from "../../spine/error.js";
import { Diverged } from "../../spine/journal.js";
import { short } from "../lab/context.js";
import { loadChanges } from "../record/changes.js";
import { dataOf, type Event, type Events } from "../record/events.js";
import { isEvidence } from "../record/outcome.js";
import type { ExperimentRecord } from "../record/record.js";
import { sum } from "../record/spend.js";
import { describeVerdict } from "../record/words.js";
import { total } from "../stats/sums.js";
import { hasOnlyChecks } from "../tasks/checks.js";
import type { Grader } from "../tasks/grader.js";
import { type JudgeRules, judgeRulesOf } from "../tasks/judge-rules.js";
import { submissionOf } from "../tasks/submission.js";
import { loadTask, type Task } from "../tasks/task.js";
import { checkDisagreements } from "./audit-checks.js";
import { childFolder, endedChildren } from "./children.js";
import { type Code, replayPass } from "./pass.js";
import { readVerified } from "./stored.js";

export interface Audit {
  readonly ok: boolean;
  readonly verdicts: number;
  readonly runs: number;
  readonly decisions: number;
  readonly disagreements: { line: number; problem: string }[];
}

/** Works each verdict out again from the judge's stored output, each outcome from the verdicts, and each decision from the outcomes. */
export async function auditOf(record: ExperimentRecord, code: Code): Promise<Audit> {
  const { events, steps } = record;
  const auditor = new Auditor(record);

  const disagreements = [...repeatedKeys(steps), ...checkDisagreements(record)];
  for (const event of events) {
    const problem = await auditor.check(event, event.key ?? "");
    if (problem) disagreements.push({ line: event.seq, problem });
  }
  try {
    await replayPass(record, code);
  } catch (error) {
    if (!(error instanceof Diverged || error instanceof SpineError)) throw error;
    const [, line = events.at(-1)?.seq, problem = ""] = /^(?:line (\d+): )?(.*)$/s.exec(error.message) ?? [];
    disagreements.push({ line: Number(line), problem });
  }
  const cells: Audit[] = [];
  for (const { name, line, isHeldBy } of endedChildren(code.methods, record)) {
    const cell = readVerified(childFolder(record, name), code.methods);
    const found = await auditOf(cell, { methods: code.methods });
    for (const own of found.disagreements)
      disagreements.push({ line, problem: `line ${own.line} of the cell ${name}: ${own.problem}` });
    if (!isHeldBy(cell)) disagreements.push({ line, problem: `the cell ${name} does not hold these results` });
    cells.push(found);
  }
  const inCells = (part: "verdicts" | "runs" | "decisions") => total(cells.map((cell) => cell[part]));
  return {
    ok: disagreements.length === 0,
    verdicts:
      inCells("verdicts") +
      dataOf(events, "attempt.judged").length +
      dataOf(events, "tree.judged").filter(({ verdict }) => verdict).length,
    runs: inCells("runs") + dataOf(events, "run.ended").length,
    decisions: inCells("decisions") + dataOf(events, "decision.made").length,
    disagreements: disagreements.sort((a, b) => a.line - b.line),
  };
}

function repeatedKeys(steps: readonly SpineEvent[]): Audit["disagreements"] {
  const seen = new Set<unknown>();
  const repeated: Audit["disagreements"] = [];
  for (const { seq, data } of steps) {
    if (seen.has(data.key)) repeated.push({ line: seq, problem: `the step ${data.key} is recorded twice` });
    seen.add(data.key);
  }
  return repeated;
}

interface Attempt {
  readonly worked: Events["attempt.worked"];
  verdict?: Verdict;
}

/**
 * Checks a spine's events, in order. It finds a step's task, and the changes of a judging outside a run, by the hashes
 * in the step's key.
 */
class Auditor {
  readonly #docs: Map<string, DocRef>;
  readonly #taskJudges = new Map<
    string,
    { task: Task; baseline: Reading; reread: Reread; guard: Guard; grader: Grader }
  >();
  readonly #attempts = new Map<string, Attempt[]>();

  readonly #rules: JudgeRules;

  constructor(private readonly record: ExperimentRecord) {
    this.#rules = judgeRulesOf(record.contract);
    const stored = record.blobs.hashes().map((doc) => ({ doc }));
    this.#docs = new Map([...stored, ...record.contract.tasks.map(({ task }) => task)].map((ref) => [short(ref), ref]));
  }

  async check({ type, data }: Event, key: string): Promise<string | undefined> {
    const [, run = key, first = "", task = ""] = /^(.*(\w{12}|invalid)-(\w{12}))(?:\/|$)/.exec(key) ?? [];
    const attempts = this.#attempts.get(run) ?? [];
    if (type === "baseline.judged") return this.#baseline(key.slice(-12), data);
    if (type === "attempt.worked") this.#attempts.set(run, [...attempts, { worked: data }]);
    if (type === "tree.judged" && data.verdict && data.judgement)
      return this.#verdict(task, this.#docs.get(first), data.verdict, data.judgement);
    if (type === "attempt.judged") {
      const attempt = attempts.find(({ worked }) => worked.attempt === data.attempt);
      if (!attempt) return "a verdict is recorded for work that is not";
      attempt.verdict = data.verdict;
      return this.#verdict(task, attempt.worked.changes, data.verdict, data.judgement, attempt.worked.ending);
    }
    if (type !== "run.ended") return undefined;
    const ref = this.#docs.get(task);
    const own = this.#taskJudges.get(task)?.task ?? (ref && loadTask(ref, this.record.blobs));
    const isOwn = key.startsWith(`${data.place}/`) && own?.id === data.task;
    if (!isOwn) return "the run is recorded under another task or place than its key's";
    if (data.outcome === "unjudged" && !hasOnlyChecks(own.settings))
      return "the run is recorded as unjudged, but its task has a judge";
    return outcomeProblem(data, attempts);
  }

  #baseline(name: string, { reading }: Events["baseline.judged"]): string | undefined {
    const { blobs } = this.record;
    const ref = this.#docs.get(name);
    if (!ref) return "its task is not on record";
    const task = loadTask(ref, blobs);
    const { graderOf, guardOf, reportOf, silenceOf } = this.#rules;
    const grader = graderOf(task, blobs);
    const reread: Reread = (stored, changes) => {
      const tree = grader.treeWith(changes);
      const files = stored.reportFiles.map((file) => blobs.text(file));
      return {
        ...stored,
        silence: stored.silence === "timed out" ? stored.silence : silenceOf(stored.exitCode),
        ...reportOf(grader, tree, grader.answerIn(tree) ?? blobs.text(stored.output), files),
      };
    };
    const stored = blobs.getDoc(reading, Reading);
    const baseline = reread(stored, task.solution);
    this.#taskJudges.set(name, { task, baseline, reread, grader, guard: guardOf(task, blobs, stored.wrote) });
    return same(baseline, stored) ? undefined : "the baseline's tests are not those in the judge's output";
  }

  async #verdict(name: string, changes: DocRef | undefined, recorded: Verdict, ref: DocRef, ending?: string) {
    const { blobs } = this.record;
    const taskJudge = this.#taskJudges.get(name);
    if (!taskJudge || !changes) return "its baseline or its changes are not on record";
    const { readings, control, confirmation } = blobs.getDoc(ref, Judgement);
    const { judged } = taskJudge.guard.screen(loadChanges(changes, blobs));
    const unread = [...readings];
    const read: Read = async (which) => {
      const stored = which === "submission" ? unread.shift() : which === "baseline" ? control : confirmation?.[which];
      if (!stored) throw new Stop("judge-fault", "a reading is missing");
      return taskJudge.reread(stored, readsBaseline(which) ? taskJudge.task.solution : judged);
    };
    const own = { ...taskJudge, store: blobs, policy: this.record.contract.policy };
    const submission = submissionOf(own, judged, confirmation?.secret ?? "");
    const verdict =
      readings.length === 0 && (ending === "no-answer" || ending === "cut-off" || ending === "guest-failed")
        ? redWithoutTests(ending)
        : await this.#rules.judge(taskJudge.baseline, read, submission).then(
            (found) => found.verdict,
            (error) => (error instanceof Stop ? undefined : Promise.reject(error)),
          );
    if (same(verdict, recorded)) return undefined;
    const worded = (each: Verdict) => `${each.green ? "green" : "red"} (${describeVerdict(each, false)})`;
    return `the verdict is recorded as ${worded(recorded)}, but the judge's output gives ${verdict ? worded(verdict) : "none"}`;
  }
}

type Reread = (stored: Reading, changes: Changes) => Reading;

const same = (a: unknown, b: unknown): boolean =>
  isDeepStrictEqual(JSON.parse(JSON.stringify([a])), JSON.parse(JSON.stringify([b])));

function outcomeProblem(
  { outcome, attempts: counted, spend, last: told }: Events["run.ended"],
  attempts: readonly Attempt[],
): string | undefined {
  const last = attempts.at(-1);
  const wrong = (truth: string) => `the run is recorded as ${outcome}, but ${truth}`;
  if (!isEvidence(outcome)) return last?.verdict ? wrong("its last attempt has a verdict") : undefined;
  if (attempts.some(({ verdict }) => verdict?.green) !== (outcome === "green"))
    return wrong(outcome === "green" ? "no verdict of it is green" : "a verdict of it is green");
  if (outcome !== "invalid-harness" && outcome !== "unjudged" && !last?.verdict)
    return wrong("its last attempt has no verdict");
  if (counted !== attempts.length || (told && !same(told.verdict, last?.verdict)))
    return wrong("with other attempts than those on record");
  const worked = sum(attempts.map((attempt) => attempt.worked.spend));
  const isShort = (["usd", "inputTokens", "outputTokens"] as const).some(
    (part) => (spend[part] ?? 0) < (worked[part] ?? 0),
  );
  return isShort ? "the run is recorded as costing less than its attempts" : undefined;
}
