import { difference, EMPTY } from "../../../shell/tree.js";
import type { Environment, Job, Recordable } from "../../agents/agent.js";
import { type CustomerTools, playedCustomer } from "../../agents/customer.js";
import { replyReaderOf } from "../../agents/replies/reader.js";
import { scripted } from "../../agents/scripted.js";
import { FINAL_TURNS } from "../../agents/tools/run.js";
import type { Workspace } from "../../agents/workspace.js";
import { loadChanges, storeChanges } from "../../record/changes.js";
import type { Events } from "../../record/events.js";
import { Spend, sum } from "../../record/spend.js";
import type { LocalContext } from "../context.js";
import { type JobSpec, restartsAfterCrash } from "./job-spec.js";
import { ModelCalls } from "./model-calls.js";
import { monitorOf } from "./monitor.js";

/** Gives an agent its Job, records the job's actions on the spine, and adds up what it costs. */
export class Effects {
  readonly #models: ModelCalls;
  #actions = 0;

  /** `totals` is shared between a job and its branches. */
  constructor(
    private readonly context: LocalContext,
    private readonly spec: JobSpec,
    private readonly workspace: Workspace,
    private readonly totals: { spends: Spend[]; notes: Promise<unknown>[] } = { spends: [], notes: [] },
  ) {
    this.#models = new ModelCalls(context, spec, totals.spends);
  }

  /** Resolves once all that the job did is on the spine. */
  async spend(): Promise<Spend> {
    await Promise.all(this.totals.notes);
    return sum(this.totals.spends);
  }

  job(environment: Environment | undefined): Job {
    const { contract, blobs } = this.context;
    const models = this.#models;
    const { agent, model, task, mode, prompt, clock, guard, layers, conversation, place, attempt, key } = this.spec;
    const customerTools = this.#customerTools(environment);
    const script = conversation && scripted(conversation, customerTools);
    const brief = task.settings.customer;
    const own: Pick<Job, "record" | "store" | "task"> = {
      task: { prompt: task.prompt, settings: task.settings, dependencies: environment ? [] : task.dependencies },
      store: blobs,
      record: async (type, name, data) =>
        void (await this.#record(
          type,
          `${key}/${name}`,
          async () => ({ place, attempt, ...data }) as Events[typeof type],
        )),
    };
    return {
      ...own,
      harness: this.spec.harness ?? EMPTY,
      interrupt: this.context.interrupt,
      moreTools: this.spec.moreTools,
      admission: this.spec.admission,
      isBlind: this.spec.samples !== undefined,
      monitor:
        contract.roles.monitor && this.spec.role === "agent"
          ? monitorOf(own, models.converser("monitor"), replyReaderOf(contract))
          : undefined,
      branch: (name, { workspace = this.workspace, by = this.spec.by } = {}) =>
        new Effects(this.context, { ...this.spec, key: `${key}/${name}`, by }, workspace, this.totals).job(environment),
      mode,
      prompt,
      clock,
      guard,
      layers,
      workspace: this.workspace,
      // A recorded conversation may use all its turns: only the task's own limit applies, and not --turns.
      contract: {
        agent,
        model,
        judgeVersion: contract.judgeVersion,
        limits: script ? { ...contract.limits, turns: conversation.length + FINAL_TURNS + 1 } : contract.limits,
      },
      environment: environment && { ...environment, call: (name, input) => this.#call(environment, name, input) },
      customer: brief
        ? (script?.customer ?? playedCustomer(brief, models.converser("customer"), customerTools))
        : undefined,
      converse: script?.converse ?? (this.spec.samples ? models.sampler(this.spec.samples) : models.converser()),
      affordsTwo: (request) => models.affordsTwo(request),
      // Not awaited: the next event is synced before anything acts on it, and that syncs this one too.
      intervened: ({ detail: _, ...intervention }) => {
        const noted = this.#record("layer.acted", `${key}/layer/${this.totals.notes.length}`, async () => ({
          place,
          attempt,
          ...intervention,
        }));
        noted.catch(() => {});
        this.totals.notes.push(noted);
      },
      act: (tool, input, effect) => this.#act(tool, input, effect),
      actWithin: (name, tool, input, effect) => this.#actWithin(name, tool, input, effect),
      serve: (session) => models.serve(session),
      account: () => models.account(),
    };
  }

  /** Records an effect as a durable step, or as a plain event if the job restarts after a crash. */
  async #record<T extends "tool.used" | "layer.acted" | Recordable>(
    type: T,
    key: string,
    effect: () => Promise<Events[T]>,
  ): Promise<Events[T]> {
    const { journal } = this.context;
    if (!restartsAfterCrash(this.spec)) return journal.step(type, key, effect);
    const data = await effect();
    await journal.note(type, data);
    return data;
  }

  async #call(environment: Environment, name: string, input: Record<string, unknown>, recordedAs = name) {
    const result = await environment.call(name, input);
    await this.#act(recordedAs, JSON.stringify(input), async () => result.text);
    return result;
  }

  #customerTools(environment: Environment | undefined): CustomerTools {
    const tools = environment?.customerTools ?? [];
    return {
      tools,
      call: async (name, input) =>
        environment && tools.some((tool) => tool.name === name)
          ? this.#call(environment, name, input, `customer_${name}`)
          : { text: "Error: there is no such tool.", error: true },
    };
  }

  async #act(tool: string, input: string, effect: () => Promise<string>): Promise<string> {
    const { workspace } = this;
    const { blobs } = this.context;
    const { key, place, attempt } = this.spec;
    const before = workspace.tree;
    const used = await this.#record("tool.used", `${key}/tool/${this.#actions++}`, async () => {
      const output = blobs.put(await effect());
      const changes = storeChanges(difference(before, workspace.tree), blobs);
      return {
        place,
        attempt,
        by: this.spec.by,
        tool: tool.slice(0, 100),
        input: blobs.put(input),
        output,
        changes,
        dropped: workspace.left,
      };
    });
    if (workspace.tree === before) workspace.apply(loadChanges(used.changes, blobs), used.dropped);
    return blobs.text(used.output);
  }

  /** A resume does not run a finished action again, so the cost of the calls inside it is stored with its result. */
  async #actWithin<T extends object>(
    name: string,
    tool: string,
    input: string,
    effect: (job: Job) => Promise<T>,
  ): Promise<T> {
    const output = await this.#act(tool, input, async () => {
      const spec: JobSpec = { ...this.spec, key: `${this.spec.key}/${name}` };
      const spends: Spend[] = [];
      const result = await effect(
        new Effects(this.context, spec, this.workspace, { ...this.totals, spends }).job(undefined),
      );
      return JSON.stringify(spends.length > 0 ? { ...result, spend: sum(spends) } : result);
    });
    const { spend, ...result } = JSON.parse(output);
    if (spend) this.totals.spends.push(Spend.parse(spend));
    return result;
  }
}
