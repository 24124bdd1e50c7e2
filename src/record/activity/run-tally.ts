import type { Part } from "../../harness/parts.js";
import { NOTHING, type Spend, sum } from "../spend.js";
import { type Action, actionOf, KINDS, type Kind } from "./actions.js";
import { hasFailed, plainCommand, sessionIn } from "./failures.js";
import type { SoughtPart } from "./part-search.js";
import { addUsd } from "./price.js";
import type { AttemptTurns, ToolUse } from "./turns.js";

export interface PartCost {
  readonly name: string;
  readonly kind: Part["kind"];
  /** The calls whose request held it. */
  calls: number;
  /** Its tokens in all those calls, at four characters a token. */
  tokens: number;
  /** Null where the model has no price. */
  usd: number | null;
}

/** What the agent did in one run. */
export interface RunActivity {
  /** Of the agent's own calls. */
  readonly spend: Spend;
  readonly parts: readonly PartCost[];
  readonly skills: readonly { name: string; isOffered: boolean; isOpened: boolean }[];
  /** Each use of the shell. `toldBy` names the parts that asked for a failed command, of those that the agent had seen. */
  readonly commands: readonly { command: string; hasFailed: boolean; toldBy: readonly string[] }[];
  /** Each read of a file. A repeat is of the same lines in the same attempt, with no edit of the file in between. */
  readonly reads: readonly { path: string; isRepeat: boolean }[];
  /** Each reply. `tool` names a tool of no known kind. */
  readonly turns: readonly { kind: Kind | "answering"; tool?: string }[];
}

/** A tool that has no mark for an error starts its result with one of these. */
const NOT_READ =
  /^(Error: |Blocked(: | by)|File not found|ENOENT|EISDIR|Skill .* not found)|^<path>.*\n<type>directory/;

/** Adds up the attempts of one run. */
export class RunTally {
  #spend = NOTHING;
  readonly #parts = new Map<string, PartCost>();
  readonly #skills = new Map<string, RunActivity["skills"][number]>();
  readonly #commands: RunActivity["commands"][number][] = [];
  readonly #reads: RunActivity["reads"][number][] = [];
  readonly #turns: RunActivity["turns"][number][] = [];

  constructor(private readonly root: string) {}

  get activity(): RunActivity {
    return {
      spend: this.#spend,
      parts: [...this.#parts.values()],
      skills: [...this.#skills.values()],
      commands: this.#commands,
      reads: this.#reads,
      turns: this.#turns,
    };
  }

  add({ turns, replies, paid }: AttemptTurns, sought: readonly SoughtPart[]): void {
    const done = turns.map((uses) => uses.map((use) => ({ ...use, action: actionOf(use.call, this.root) })));
    for (const uses of done) {
      const kind = KINDS.find((each) => uses.some(({ action }) => action.kind === each)) ?? "other";
      this.#turns.push({ kind, ...(kind === "other" && { tool: uses[0]?.call.name.slice(0, 64) ?? "" }) });
    }
    for (let turn = done.length; turn < replies; turn += 1) this.#turns.push({ kind: "answering" });

    const { listed, seen } = this.#addCosts(paid, sought);
    const succeeded = done.flat().filter(hasSucceeded);
    for (const each of sought.filter(({ part }) => part.kind === "skill")) {
      if (succeeded.some(({ action }) => opens(action, each.skillNames))) seen.add(each);
      const name = each.part.name.replace(/^skill /, "");
      const before = this.#skills.get(name);
      const isOpened = seen.has(each) || before?.isOpened === true;
      this.#skills.set(name, { name, isOpened, isOffered: isOpened || listed.has(each) || before?.isOffered === true });
    }
    this.#addCommands(done.flat(), [...seen]);
    this.#addReads(succeeded.map(({ action }) => action));
  }

  /** Returns the skills that a request listed, and the parts whose own text one held. */
  #addCosts(paid: AttemptTurns["paid"], sought: readonly SoughtPart[]) {
    const listed = new Set<SoughtPart>();
    const seen = new Set<SoughtPart>();
    for (const { name, kind } of sought.map(({ part }) => part))
      if (!this.#parts.has(name)) this.#parts.set(name, { name, kind, calls: 0, tokens: 0, usd: 0 });
    for (const { held } of paid) {
      const counted = new Set<PartCost>();
      for (const { sought: each, piece, tokens, usd } of held) {
        (piece.isListing ? listed : seen).add(each);
        const cost = this.#parts.get(each.part.name);
        if (!cost) continue;
        cost.tokens += tokens;
        cost.usd = addUsd(cost.usd, usd);
        counted.add(cost);
      }
      for (const cost of counted) cost.calls += 1;
    }
    this.#spend = sum([this.#spend, ...paid.map(({ spend }) => spend)]);
    return { listed, seen };
  }

  #addCommands(uses: readonly Done[], seen: readonly SoughtPart[]): void {
    const ran: { command: string; failed: boolean }[] = [];
    const sessions = new Map<string, (typeof ran)[number]>();
    for (const { call, action, result, isKnownToFail } of uses) {
      const use = action.command
        ? { command: action.command, failed: false }
        : sessions.get(`${call.input.session_id}`);
      if (!use || !result) continue;
      if (action.command) ran.push(use);
      const session = sessionIn(result);
      if (session) sessions.set(session, use);
      else use.failed ||= hasFailed(use.command, result, isKnownToFail);
    }
    for (const { command, failed } of ran) {
      const toldBy = failed ? seen.filter((each) => each.tellsToRun(command)).map(({ part }) => part.name) : [];
      this.#commands.push({ command: plainCommand(command), hasFailed: failed, toldBy });
    }
  }

  #addReads(actions: readonly Action[]): void {
    const ranges = new Map<string, Set<string>>();
    for (const { kind, edits, reads = [] } of actions) {
      if (kind === "editing") for (const path of edits ?? [...ranges.keys()]) ranges.delete(path);
      for (const { path, range } of reads) {
        const read = ranges.get(path) ?? new Set();
        this.#reads.push({ path, isRepeat: read.has(range) });
        ranges.set(path, read.add(range));
      }
    }
  }
}

type Done = ToolUse & { readonly action: Action };

function hasSucceeded({ action, result, isKnownToFail }: Done): boolean {
  if (!result) return false;
  // A script may edit a file and then fail in a later command.
  if (action.command) return action.kind === "editing" || !hasFailed(action.command, result, isKnownToFail);
  return !(result.isError ?? NOT_READ.test(result.text));
}

const opens = ({ skill, reads = [] }: Action, names: readonly string[]): boolean =>
  names.some((name) => name === skill || reads.some(({ path }) => path.endsWith(`/${name}/SKILL.md`)));
