import { failuresIn, namesOf, testsOf } from "../../../shell/reports/result.js";
import { EMPTY, overlay, textOf } from "../../../shell/tree.js";
import { type Reading, sameBehaviour } from "../../../shell/verdict.js";
import type { Lab } from "../../lab/lab.js";
import { SYNTHETIC } from "../../record/origins.js";
import { fingerprint } from "../../stats/draws.js";
import { promptForBlank } from "../../tasks/synthesis/blank.js";
import { bugReport } from "../../tasks/synthesis/bug-report.js";
import { changesOf, type Fault } from "../../tasks/synthesis/fault.js";
import { judgeOfFailures } from "../../tasks/synthesis/narrow.js";
import { type Task, type TaskContent, withSettings } from "../../tasks/task.js";
import { type DropReason, JudgeNarrowed } from "./decisions.js";
import type { Mining, Result } from "./mining.js";
import { timeLimitFor, withPassingReference } from "./reference.js";

/** The newest commit, on which faults are tried. It is the reference of every such task, and is checked only once. */
export class Newest {
  /** Its readings with other commands than the judge's own, by command. */
  readonly #readings = new Map<string, Promise<Reading>>();

  private constructor(
    private readonly lab: Lab,
    private readonly repeats: number,
    private readonly found: { task: Task; time: number; timeoutS: number; reading: Reading },
  ) {}

  /** A test that fails on it in any of the repeats is excluded. */
  static async open(
    { lab, reader, contract: { repeats } }: Mining,
    commit: string,
  ): Promise<Newest | { dropped: DropReason }> {
    const here = lab.at("newest");
    const found = await withPassingReference(here, reader.ofTree(commit));
    if ("dropped" in found) return { dropped: found.dropped };
    let { task } = found;
    let last = found.reading;
    for (let repeat = 1; repeat < repeats; repeat++) {
      const reading = await here.at(repeat).read({ task, changes: EMPTY });
      last = reading;
      const failing = namesOf(failuresIn(reading));
      if (reading.silence || (reading.exitCode !== 0 && !reading.excused && failing.length === 0))
        return { dropped: { code: "reference-flaky" } };
      if (failing.length > 0)
        task = withSettings(task, { exclude: [...(task.settings.exclude ?? []), ...failing] }, lab);
    }

    return new Newest(lab, repeats, {
      task,
      time: found.time,
      timeoutS: timeLimitFor(task, last),
      reading: found.reading,
    });
  }

  /** Tries a fault on the tests that are likely to notice it. Undefined if they don't, which says nothing of the others. */
  async tryNarrowly(fault: Fault): Promise<Result | undefined> {
    const { id, likelyJudge } = fault;
    if (!likelyJudge || !(await this.#passesAlone(likelyJudge))) return undefined;
    const lab = this.lab.at("mine", id, "narrow");
    const first = await this.#read(lab.at(0), fault, likelyJudge);
    const problem = this.#problemWith(fault, first);
    if (problem) return problem.code === "fault-unnoticed" ? undefined : { dropped: problem };
    return this.#confirm(lab, fault, first, likelyJudge);
  }

  /** Tries a fault on all the tests, and from then on judges it by a file in which some failed. */
  async tryWhole(fault: Fault): Promise<Result> {
    const lab = this.lab.at("mine", fault.id);
    const { task } = this.found;
    const first = await this.#read(lab.at("whole"), fault, undefined);
    const problem = this.#problemWith(fault, first);
    if (problem) return { dropped: problem };
    const { narrowed } = await lab.step(JudgeNarrowed, () => ({
      narrowed: judgeOfFailures(task, failuresIn(first), lab.blobs),
    }));
    const narrow =
      narrowed && (await this.#passesAlone(narrowed)) ? await this.#read(lab.at(0), fault, narrowed) : undefined;
    return narrow && !this.#problemWith(fault, narrow)
      ? this.#confirm(lab, fault, narrow, narrowed)
      : this.#confirm(lab, fault, first, undefined);
  }

  /** Keeps a fault if the same tests fail every time. Its task runs `narrowed` first, so that a red comes quickly. */
  async #confirm(lab: Lab, fault: Fault, first: Reading, narrowed: string | undefined): Promise<Result> {
    const repeats = await lab.wave(
      Array.from({ length: this.repeats - 1 }, (_, index) => index + 1),
      (repeat) => this.#read(lab.at(repeat), fault, narrowed),
    );
    if (repeats.some((reading) => !sameBehaviour(reading, first))) return { dropped: { code: "untouched-flaky" } };

    const { task, time, reading } = this.found;
    const judge = await this.#judgeAfter(narrowed);
    const make = async () => {
      const { id, kind, edits, names, sites, undoes } = fault;

      const changes = changesOf(fault, task.workspace, lab.blobs);
      const code = [...changes.values()].map((entry) => textOf(entry, lab.blobs)).join("\n");
      const symptom = {
        failing: failuresIn(first),
        output: lab.blobs.text(first.output),
        usualOutput: lab.blobs.text(reading.output),
      };
      const made: TaskContent = {
        ...task,
        id,
        prompt:
          kind === "blank"
            ? promptForBlank(names[0] ?? "", edits[0]?.path ?? "")
            : bugReport(fault, symptom, code, task.settings),
        settings: { ...task.settings, judge, tags: [SYNTHETIC, kind] },
        workspace: overlay(task.workspace, changes),
        solution: new Map([...changes.keys()].map((path) => [path, task.workspace.get(path) ?? null])),
      };
      return { task: made, footprint: { time, added: [], removed: [], sites, commit: undoes } };
    };
    return { make };
  }

  #read(lab: Lab, fault: Fault, narrowed: string | undefined): Promise<Reading> {
    const { task, timeoutS } = this.found;
    const changes = changesOf(fault, task.workspace, lab.blobs);
    return lab.read({ task: withSettings(task, { judge: narrowed ?? task.settings.judge, timeoutS }, lab), changes });
  }

  /** Only a removal may keep the code from loading. For any other fault, the error would point straight at it. */
  #problemWith({ kind }: Fault, reading: Reading): DropReason | undefined {
    const { silence, exitCode, excused } = reading;
    if (silence) return { code: "fault-hangs" };
    const failing = failuresIn(reading);
    if (failing.length === 0 && (exitCode === 0 || excused)) return { code: "fault-unnoticed" };
    const hasLoaded =
      failing.some((result) => result.kind === "test") || testsOf(this.found.reading, "pass").length === 0;
    return hasLoaded || kind === "removed" ? undefined : { code: "fault-unloadable" };
  }

  /** An excluded test's failure would keep the whole judge from starting after it, so the exit code must be 0. */
  async #passesAlone(judge: string): Promise<boolean> {
    const reading = await this.#readWith(judge);
    return reading.exitCode === 0 && testsOf(reading, "pass").length > 0;
  }

  /** `narrowed` and then all the tests, unless they cannot be run twice. `narrowed` has the judge's earlier steps. */
  async #judgeAfter(narrowed: string | undefined): Promise<string> {
    const { judge: whole = "" } = this.found.task.settings;
    if (!narrowed) return whole;
    const joined = `${narrowed} && ${whole.split("&&").at(-1)?.trim()}`;
    const { silence, exitCode, excused } = await this.#readWith(joined);
    return !silence && (exitCode === 0 || excused) ? joined : whole;
  }

  #readWith(judge: string): Promise<Reading> {
    const { lab } = this;
    const reading =
      this.#readings.get(judge) ??
      lab
        .at("newest", fingerprint(judge))
        .read({ task: withSettings(this.found.task, { judge }, lab), changes: EMPTY });
    this.#readings.set(judge, reading);
    return reading;
  }
}
