import * as z from "zod";
import { type Store, sorted, textOf } from "../../shell/tree.js";
import type { Harness } from "../harness/harness.js";
import { LAYERS, LAYERS_FILE, type Layer, layersNamedIn } from "../harness/layers.js";
import { matching } from "../harness/memory.js";
import { check } from "../input/json.js";
import { Call, describeCall, type Episode, type Intervention, type Step, type ToolSpec } from "../record/episode.js";
import { excerpt } from "./excerpt.js";
import { type Guest, GuestFailure, openGuest } from "./guest.js";

const MAX_HINT = 500;
const MAX_APPENDED = 4000;
const MAX_DESCRIPTION = 4000;
const MAX_SKILLS = 8;
/** A layer blocks the whole process while it runs, so this limits the total time of an episode's layers. */
const MAX_SECONDS = 10;

/** What of a harness the layers are made from. */
export interface LayerCode {
  readonly source: string;
  readonly off: readonly Layer[];
  readonly skills: readonly { readonly name: string; readonly text: string }[];
}

export function layerCodeOf({ files, layersOff = [] }: Harness, store: Store): LayerCode | undefined {
  const source = textOf(files.get(LAYERS_FILE), store);
  if (source === undefined) return undefined;
  const skills = sorted(files).flatMap(([path, entry]) => {
    const name = /^skills\/(.+)\/SKILL\.md$/.exec(path)?.[1];
    return name ? { name, text: textOf(entry, store) ?? "" } : [];
  });
  return { source, off: layersOff, skills };
}

/** Whether layer h5 may show the agent skills. In an environment, that is the only way that they reach it. */
export const retrievesSkills = (code: LayerCode | undefined): boolean =>
  code !== undefined && layersNamedIn(code.source, code.off).includes("h5");

/** The model's action after layer h2, which may replace the call or block it. */
type RealisedAction = { readonly call: Call | null; readonly block?: string };

/** What layer h4 does before a turn. */
export interface Regulation {
  readonly hint?: string | undefined;
  /** Added to the result of the last tool call. */
  readonly append?: string | undefined;
  /** Made in this turn, in place of asking the model. */
  readonly call?: Call | undefined;
}

/**
 * Runs a harness's layers for one episode. If a layer is off, its method changes nothing. A fault in a layer throws a
 * GuestFailure.
 */
export class Layering {
  #guest: Guest | undefined;
  #on: readonly Layer[] = [];
  #skills: LayerCode["skills"] = [];
  #seen: Partial<Pick<Episode, "task" | "tools" | "turns" | "hasCustomer">> = {};
  #unseen: Step[] = [];
  #hasResult = false;
  #milliseconds = 0;

  constructor(private readonly report: (intervention: Intervention) => void = () => {}) {}

  /** The layers that the code has, and that are not switched off. */
  get on(): readonly Layer[] {
    return this.#on;
  }

  async load(code: LayerCode | undefined): Promise<this> {
    if (!code || LAYERS.every((layer) => code.off.includes(layer))) return this;
    try {
      this.#guest = await openGuest(LAYERS_FILE, code.source, DRIVER);
      const exported = z.array(z.unknown()).catch([]).parse(this.#guest.call({}));
      this.#on = LAYERS.filter((layer) => exported.includes(layer) && !code.off.includes(layer));
      this.#skills = code.skills;
      return this;
    } catch (error) {
      throw error instanceof GuestFailure ? new GuestFailure(`${LAYERS_FILE} does not load: ${error.message}`) : error;
    }
  }

  /** The tools with h3's descriptions, and the first message with h5's skills. */
  begin({ task, tools, turns, hasCustomer }: Omit<Episode, "steps" | "interventions">) {
    this.#seen = { task, tools, turns, hasCustomer };
    return { tools: tools.map((tool) => this.#described(tool)), task: [task, ...this.#retrieved(task)].join("\n\n") };
  }

  beforeTurn(turn: number): Regulation {
    const answer = this.#ask("h4", turn, Regulation) ?? {};
    const cut = (text: string | null | undefined, length: number) =>
      text?.slice(0, length).replace(/[\ud800-\udbff]$/, "") || undefined;
    const hint = cut(answer.hint, MAX_HINT);
    const append = this.#hasResult ? cut(answer.append, MAX_APPENDED) : undefined;
    const call = answer.call ?? undefined;
    if (append) this.#did("h4", turn, "appended", append);
    if (hint) this.#did("h4", turn, "hinted", hint);
    if (call) this.#did("h4", turn, "called", describeCall(call), call.name);
    return { hint, append, call };
  }

  realise(turn: number, text: string, call: Call | null): RealisedAction {
    const answer = this.#ask("h2", turn, Realisation, { text, call });
    if (answer?.block !== undefined) {
      const block = excerpt(answer.block, MAX_HINT);
      this.#did("h2", turn, "blocked", `${call ? describeCall(call) : "a reply"}: ${block}`, call?.name);
      return { call, block };
    }
    if (!answer?.call || JSON.stringify(answer.call) === JSON.stringify(call)) return { call };
    const made = describeCall(answer.call);
    this.#did(
      "h2",
      turn,
      call ? "repaired" : "recovered",
      call ? `${describeCall(call)} to ${made}` : made,
      answer.call.name,
    );
    return { call: answer.call };
  }

  saw({ turn, text, call, result, error, blocked }: Step): void {
    this.#hasResult = call !== null;
    if (this.#guest) this.#unseen.push({ turn, text, call, result, error, blocked });
  }

  #described(tool: ToolSpec): ToolSpec {
    const description = this.#ask(
      "h3",
      0,
      z
        .string("expected a text")
        .max(tool.description.length + MAX_DESCRIPTION, `expected at most ${MAX_DESCRIPTION} more characters`),
      tool,
    );
    if (description === undefined || description === tool.description) return tool;
    this.#did("h3", 0, "described", `${tool.name}: ${description}`, tool.name);
    return { ...tool, description };
  }

  #retrieved(task: string): string[] {
    const asked = this.#ask("h5", 0, Retrieval);
    const found = asked ? matching(this.#skills, asked.query ?? task).slice(0, asked.count) : [];
    if (found.length === 0) return [];
    this.#did("h5", 0, "retrieved", found.map(({ name }) => name).join(", "));
    return ["## Procedures that may apply", ...found.map(({ text }) => text.replace(/^---\n.*?\n---\n/s, "").trim())];
  }

  /** Calls one layer. The guest keeps its own copy of the episode, so only what is new since the last call is sent. */
  #ask<T>(layer: Layer, turn: number, schema: z.ZodType<T>, subject?: unknown): T | undefined {
    if (!this.#guest || !this.#on.includes(layer)) return undefined;
    const message = { layer, turn, subject, seen: this.#seen, steps: this.#unseen };
    this.#seen = {};
    this.#unseen = [];
    try {
      const began = performance.now();
      const answer = this.#guest.call(message);
      this.#milliseconds += performance.now() - began;
      if (this.#milliseconds > MAX_SECONDS * 1000)
        throw new GuestFailure(`the layers ran for over ${MAX_SECONDS} s in one episode`);
      if (answer === null || answer === false) return undefined;
      const checked = check(schema, answer);
      if (checked.ok) return checked.value;
      throw new GuestFailure(`its answer is not valid: ${checked.error}`);
    } catch (error) {
      if (!(error instanceof GuestFailure)) throw error;
      this.#did(layer, turn, "failed", error.message);
      throw new GuestFailure(`${layer} failed: ${error.message}`);
    }
  }

  #did(layer: Layer, turn: number, action: Intervention["action"], detail: string, tool?: string): void {
    this.report({ layer, turn, action, tool: tool?.slice(0, 100), detail: excerpt(detail, 1000) });
  }
}

const NamedCall = Call.extend({ name: z.string().min(1).max(200) });

const Regulation = z.preprocess(
  (answer) => (typeof answer === "string" ? { hint: answer } : answer),
  z.strictObject(
    { hint: z.string().trim().nullish(), append: z.string().trim().nullish(), call: NamedCall.nullish() },
    {
      error: ({ code }) =>
        code === "invalid_type" ? "expected a text, or an object with hint, append or call" : undefined,
    },
  ),
);

const Realisation = z
  .strictObject({
    call: NamedCall.nullish(),
    block: z.string().trim().min(1).optional(),
  })
  .refine(({ call, block }) => call !== undefined || block !== undefined, "expected { call } or { block }");

const Retrieval = z.strictObject({
  query: z.string().max(20_000).optional(),
  count: z.int().min(0).max(MAX_SKILLS).default(2),
});

const DRIVER = `(layers) => {
  const episode = { history: [] };
  return ({ layer, turn, subject, seen, steps }) => {
    if (!layer) return Object.keys(layers).filter((name) => typeof layers[name] === "function");
    for (const step of steps) episode.history.push(step);
    Object.assign(episode, seen, { turn });
    episode.turnsLeft = episode.turns - Math.max(turn - 1, 0);
    const answer = subject ? layers[layer](subject, episode) : layers[layer](episode);
    if (answer instanceof Promise) throw new TypeError("a layer must not be async");
    return answer;
  };
}`;
