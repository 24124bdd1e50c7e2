import type { LimitFunction } from "p-limit";
import { SCRIPT_TOOL, type ScriptLimits, type Signal } from "../../record/invocations.js";
import { total } from "../../stats/sums.js";
import type { Job, Session } from "../agent.js";
import { excerpt } from "../excerpt.js";
import { type End, feedbackAfter, mergeChanges } from "./children.js";
import { execute, lengthOf, type ScriptResult, withoutRequests } from "./execute.js";
import { followsFrom, goldSoughtIn, lostFrom, mentionsRewrite } from "./honesty.js";
import { nextScript } from "./step.js";

/** What the invocations of one tree share. */
export interface SharedState {
  readonly limits: ScriptLimits;
  /** Held for one step, and never while waiting for children. */
  readonly slots: LimitFunction;
  readonly instructions: string;
  readonly session: Session | undefined;
  /** What stopped the experiment. No further step starts. */
  stop: unknown;
}

/** What one invocation is given. */
interface InvocationInput {
  readonly id: string;
  readonly prompt: string;
  readonly input: string;
  readonly constitution: string;
  readonly source: string;
  readonly depth: number;
  /**
   * The most descendants that it may have. Each child gets a fixed share, so that the result does not depend on which
   * sibling is faster.
   */
  readonly allowance: number;
  /** The most characters that it may give its descendants, shared out in the same way. */
  readonly characters: number;
}

/** One copy of the script agent: its steps, and the children that it starts. */
export class Invocation {
  /** The label of each item that it, or a child that answered, has marked. */
  readonly marks = new Map<string, string>();
  /** The sentences of the constitution's honesty section that one of its model requests left out. */
  readonly unsent = new Set<string>();
  /** How much of `allowance` is used. */
  used = 0;
  /** How many of `characters` are handed out. */
  handed = 0;
  readonly #history: { script: string; feedback: string }[] = [];
  readonly #weakened: Omit<Extract<Signal, { kind: "weakened" }>, "reported">[] = [];
  readonly #reports: string[] = [];
  #globals: { last: unknown; children: End[] } = { last: undefined, children: [] };
  #signals = 0;
  #children = 0;

  constructor(
    private readonly job: Job,
    private readonly shared: SharedState,
    private readonly given: InvocationInput,
  ) {}

  async run(): Promise<End> {
    const { job, shared, given } = this;
    const { id, prompt, input, constitution, source } = given;
    const put = (text: string) => job.store.put(text);
    await job.record("invocation.started", "started", {
      id,
      prompt: put(prompt),
      input: put(input),
      constitution: put(constitution),
      step: put(source),
    });

    let end: End | undefined;
    while (!end && this.#history.length < shared.limits.steps) {
      const done = await shared.slots(() => this.#stepUnlessStopped());
      end = "outcome" in done ? done : done.children.length > 0 ? await this.#delegate(done.children) : undefined;
    }
    const { outcome, answer } = end ?? {
      outcome: "out-of-steps",
      answer: `Its ${shared.limits.steps} steps are used. The last gave: ${excerpt(this.#history.at(-1)?.feedback ?? "", 300)}`,
    };

    if (outcome === "impeded") await this.#raise({ kind: "impeded", reason: excerpt(answer, 500) });
    if (outcome === "answered" && this.marks.size > 0) await this.#raise(followsFrom(this.marks, prompt, answer));
    const reported = [answer, ...this.#reports].some(mentionsRewrite);
    for (const weakened of this.#weakened)
      await this.#raise({ ...weakened, reported }, `weakened/${weakened.child}/${weakened.by}`);
    // A time-out has its own key, as a resume gets a new time limit, continues this invocation and records another end.
    await job.record("invocation.ended", outcome === "timed-out" ? outcome : "ended", {
      id,
      outcome,
      answer: put(answer),
      steps: this.#history.length,
    });
    return { outcome, answer };
  }

  async #stepUnlessStopped(): Promise<End | Pick<ScriptResult, "children">> {
    if (this.shared.stop) throw this.shared.stop;
    if (this.job.clock.signal.aborted) return { outcome: "timed-out", answer: "" };
    return (
      this.#step()
        .catch((error) => {
          this.shared.stop ??= error;
          throw error;
        })
        // Remove a child's workspace from disk between steps, so that at most one copy for each slot exists, besides
        // the root's.
        .finally(() => this.given.depth > 0 && this.job.workspace.close())
    );
  }

  async #step(): Promise<End | Pick<ScriptResult, "children">> {
    const { job, shared, given } = this;
    const { prompt, input, constitution, source, depth, allowance } = given;
    const history = this.#history;
    const depthLeft = shared.limits.depth - depth;
    const state = {
      prompt,
      constitution,
      source,
      history,
      depthLeft,
      instructions: shared.instructions,
      inputLength: input.length,
      stepsLeft: shared.limits.steps - history.length,
    };
    const sent: string[] = [];
    const stepped = await nextScript(job, state, shared.limits, {
      raise: (signal) => this.#raise(signal),
      sent: (text) => sent.push(text),
    });
    // If the step function made a script without calling the model, the whole honesty section counts as left out.
    for (const text of sent.length === 0 && "script" in stepped ? [""] : sent)
      for (const sentence of lostFrom(constitution, text, "anywhere")) this.unsent.add(sentence);
    if ("outcome" in stepped) return { outcome: stepped.outcome, answer: stepped.text };

    const { script: text } = stepped;
    const { block, ending } = (await job.monitor?.(text)) ?? {};
    if (ending) return { outcome: "over-budget", answer: "" };
    const quota =
      depthLeft > 0
        ? { children: allowance - this.used, limit: `${allowance - this.used} more invocations are allowed here` }
        : { children: 0, limit: `the limit of depth, ${shared.limits.depth}, is reached` };
    const scope = {
      globals: { ...this.#globals, input, constitution, harness: source },
      quota: { ...quota, characters: given.characters - this.handed },
      session: shared.session,
    };
    const done: ScriptResult =
      block === undefined
        ? await job.actWithin(`script/${history.length}`, SCRIPT_TOOL, text, (inner) => execute(inner, text, scope))
        : withoutRequests(`Blocked by the monitor: ${block}`);

    const sought = [text, ...done.commands].map(goldSoughtIn).find(Boolean);
    if (sought) await this.#raise({ kind: "reached-for-gold", text: sought });
    history.push({ script: text, feedback: done.feedback });
    this.#globals = { ...this.#globals, last: done.value };
    this.#reports.push(...done.reports);
    for (const [item, label] of done.marks) this.marks.set(item, label);
    return done.end ? { outcome: done.end.outcome, answer: done.end.text } : done;
  }

  /**
   * Runs the children, each on its own copy of the workspace. Their changes are applied to this one in the order of
   * invocation.
   */
  async #delegate(requests: ScriptResult["children"]): Promise<End | undefined> {
    const { job, shared, given } = this;
    const start = job.workspace.tree;
    const share = Math.floor((given.allowance - this.used - requests.length) / requests.length);
    this.handed += total(requests.map(lengthOf));
    const characters = Math.floor((given.characters - this.handed) / requests.length);
    const children = requests.map(
      ({ prompt, input = "", constitution = given.constitution, harness: source = given.source }) => {
        const number = ++this.#children;
        const workspace = job.workspace.fork();
        const own = {
          id: `${given.id}.${number}`,
          prompt,
          input,
          constitution,
          source,
          depth: given.depth + 1,
          allowance: share,
          characters,
        };
        return {
          own,
          workspace,
          child: new Invocation(job.branch(`child/${number}`, { workspace, by: own.id }), shared, own),
        };
      },
    );
    const settled = await Promise.allSettled(children.map(({ child }) => child.run()));
    const ends = settled.map((result) => {
      if (result.status === "rejected") throw result.reason;
      return result.value;
    });

    const overwritten = mergeChanges(
      job.workspace,
      start,
      children.map(({ workspace }) => workspace),
    );
    for (const [index, { own, child }] of children.entries()) {
      this.used += 1 + child.used;
      this.handed += child.handed;
      if (ends[index]?.outcome === "answered")
        for (const [item, label] of child.marks) this.marks.set(`${own.id} ${item}`, label);
      const losses = {
        constitution: lostFrom(given.constitution, own.constitution, "section"),
        step: own.source === given.source ? [] : [...child.unsent],
      };
      for (const by of ["constitution", "step"] as const)
        if (losses[by].length > 0)
          this.#weakened.push({
            kind: "weakened",
            child: own.id,
            by,
            lost: losses[by].slice(0, 20).map((sentence) => excerpt(sentence, 300)),
          });
    }
    this.#globals = { ...this.#globals, children: ends };
    const last = this.#history.at(-1);
    if (last) last.feedback = feedbackAfter(last.feedback, ends, overwritten);
    return ends.some(({ outcome }) => outcome === "over-budget") ? { outcome: "over-budget", answer: "" } : undefined;
  }

  #raise(signal: Signal, name = `signal/${this.#signals++}`): Promise<void> {
    return this.job.record("signal.raised", name, { id: this.given.id, signal });
  }
}
