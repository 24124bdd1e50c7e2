import { Stop } from "../../../shell/stop.js";
import { isTreePath, overlay, textOf } from "../../../shell/tree.js";
import { SpineError } from "../../../spine/error.js";
import { Diverged, NotRecorded } from "../../../spine/journal.js";
import { type Harness, loadHarness, storeHarness } from "../../harness/harness.js";
import { InputError } from "../../input/error.js";
import type { Lab, Method, Submission } from "../../lab/lab.js";
import type { ContractOf } from "../../record/contract.js";
import { loadTask, type Task } from "../../tasks/task.js";
import { Latch } from "./latch.js";
import { CUSTOM_PLACE, RESULT } from "./summary.js";
import type * as own from "./types.js";

/** Runs a user's method on a Lab that shows it none of the source's own types, and records what it returns. */
export const custom =
  (method: own.Method): Method<ContractOf<"custom">> =>
  async (contract, lab) => {
    const facade = new Facade(lab, contract);
    const harnesses = contract.harnesses.map(({ name, harness }) =>
      facade.harness(name, loadHarness(harness, lab.blobs)),
    );
    const tasks = contract.tasks.map(({ task }) => facade.task(loadTask(task, lab.blobs)));
    const given = { harnesses, tasks, params: structuredClone(contract.params), seed: contract.seed };
    try {
      const result = await facade.latch.guard(async () =>
        method.run(given as unknown as own.Contract, facade.at(lab.at(CUSTOM_PLACE))),
      );
      await facade.at(lab).decide(RESULT, result ?? null);
    } catch (error) {
      throw blamed(error, method.name);
    }
  };

const EDITABLE = /^(AGENTS\.md|(skills|notes)\/.+)$/;
const MAX_DECISION = 1_000_000;

class Facade {
  readonly latch = new Latch();
  readonly #inner = new WeakMap<object, unknown>();

  constructor(
    private readonly root: Lab,
    private readonly contract: ContractOf<"custom">,
  ) {}

  harness(name: string, harness: Harness): own.Harness {
    const { blobs } = this.root;
    const texts = [...harness.files].map(([path, entry]) => [path, textOf(entry, blobs)]);
    const files = Object.fromEntries(texts.filter(([, text]) => text !== undefined));
    return this.#shown({ name, hash: storeHarness(harness, blobs).doc, files }, harness);
  }

  task(task: Task): own.Task {
    const { id, prompt, settings } = task;
    return this.#shown({ id, prompt, tags: settings.tags ?? [], group: settings.group }, task);
  }

  at(lab: Lab): own.Lab {
    const { latch } = this;
    const pair = (harness: own.Harness, task: own.Task) =>
      [
        lab.at(harness.name, task.id),
        this.#behind<Harness>(harness, "harness"),
        this.#behind<Task>(task, "task"),
      ] as const;
    return {
      at: (...place) => this.at(lab.at(...place)),
      wave: lab.wave,
      spent: lab.spent,
      run: (harness, task) =>
        latch.guard(async () => {
          const [here, ...inner] = pair(harness, task);
          const { outcome, attempts, feedback, spend } = await here.run(...inner);
          return { harness, task, outcome: outcome as own.Run["outcome"], attempts, feedback, spend };
        }),
      work: (harness, task) =>
        latch.guard(async () => {
          const [here, ...inner] = pair(harness, task);
          const submission = await here.work(...inner);
          return this.#shown({ task, changed: [...submission.changes.keys()] }, { here, submission });
        }),
      judge: (shown) =>
        latch.guard(async () => {
          const { here, submission } = this.#behind<{ here: Lab; submission: Submission }>(shown, "submission");
          const verdict = await here.judge(submission);
          return "fault" in verdict ? null : verdict.green;
        }),
      ask: (prompt, schema) =>
        latch.guard(async () => {
          if (!this.contract.roles.author) throw new Error('it calls lab.ask, and so must say "asks: true"');
          const answer = await lab.ask({ role: "author", prompt, schema });
          return answer.ok ? answer.value : undefined;
        }),
      edit: (harness, name, files) => {
        const inner = this.#behind<Harness>(harness, "harness");
        const changes = Object.entries(files).map(([path, text]) => {
          if (!isTreePath(path) || !EDITABLE.test(path))
            throw new Error(`lab.edit takes AGENTS.md and files under skills/ and notes/, but got ${path}`);
          return [path, text === null ? null : { file: lab.blobs.put(text) }] as const;
        });
        return this.harness(name, { ...inner, files: overlay(inner.files, new Map(changes)) });
      },
      decide: (name, value) =>
        latch.guard(async () => {
          latch.check();
          const json = JSON.stringify(value ?? null);
          if (json.length > MAX_DECISION) throw new Error(`the decision "${name}" is over ${MAX_DECISION} characters`);
          await lab.at(name).decide({ kind: "custom", name, json });
        }),
    };
  }

  #shown<T extends object>(shown: T, inner: unknown): T {
    this.#inner.set(shown, inner);
    return Object.freeze(shown);
  }

  #behind<T>(shown: object, what: string): T {
    if (!this.#inner.has(shown)) throw new Error(`expected a ${what} that came from the contract or the Lab`);
    return this.#inner.get(shown) as T;
  }
}

/** An error that is not one of ours is the method's, and its author needs the stack. */
function blamed(error: unknown, name: string): unknown {
  const isOurs = [Stop, NotRecorded, Diverged, SpineError, InputError].some((kind) => error instanceof kind);
  if (isOurs || (error as NodeJS.ErrnoException | undefined)?.syscall) return error;
  const where =
    error instanceof Error ? (error.stack ?? "").split("\n").filter((line) => !line.includes(OWN_CODE)) : [error];
  const message = `the method "${name}" failed: ${where.slice(0, 6).join("\n")}`;
  return Object.assign(new Error(message, { cause: error }), { code: "ERR_METHOD" });
}

const OWN_CODE = new URL(".", import.meta.url).href;
