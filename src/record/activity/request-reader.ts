import { lettersOf } from "../../harness/reach.js";
import { stringsIn } from "../../input/json.js";
import type { Piece, SoughtPart } from "./part-search.js";
import { inputOf, type ToolCall, type ToolResult, toolUseIn } from "./tool-calls.js";

/** A piece of a harness in a request. `offset` is the number of characters before it. */
export interface Held {
  readonly sought: SoughtPart;
  readonly piece: Piece;
  readonly tokens: number;
  readonly offset: number;
}

export interface ReadRequest {
  /** In characters. */
  readonly length: number;
  /** Each piece once, where it first occurs. */
  readonly held: readonly Held[];
  /** Those that no earlier request had. */
  readonly calls: readonly ToolCall[];
  readonly results: readonly ToolResult[];
}

type Contents = Pick<ReadRequest, "length" | "held">;

/** Reads one attempt's requests in order. Each repeats the conversation so far, but a message is searched only once. */
export class RequestReader {
  readonly #messages = new Map<unknown, Contents>();
  /** An agent that moves a cache mark or changes an id sends the same strings in a new message. */
  readonly #strings = new Map<string, readonly Held[]>();
  readonly #calls = new Set<string>();

  constructor(private readonly sought: readonly SoughtPart[]) {}

  /** `parts` are the request's fields and then its messages, from `restoreParts`. */
  read(parts: readonly unknown[]): ReadRequest {
    const calls: ToolCall[] = [];
    const results: ToolResult[] = [];
    const held = new Map<Piece, Held>();
    let length = 0;
    for (const [index, part] of parts.entries()) {
      let contents = this.#messages.get(part);
      if (!contents) {
        const use = toolUseIn(index === 0 ? {} : part);
        calls.push(...use.calls.filter((call) => this.#isNew(call)));
        results.push(...use.results);
        // Providers put the tools before the system prompt.
        const { tools, ...others } = inputOf(part);
        contents = this.#search(stringsIn([tools, others]), use.isFromModel, use.results.length > 0);
        this.#messages.set(part, contents);
      }
      for (const each of contents.held)
        if (!held.has(each.piece)) held.set(each.piece, { ...each, offset: length + each.offset });
      length += contents.length;
    }
    return { length, held: [...held.values()], calls, results };
  }

  /** Not by its id alone, as some servers number each reply's calls from zero. */
  #isNew(call: ToolCall): boolean {
    const known = this.#calls.size;
    return this.#calls.add(JSON.stringify(call)).size > known;
  }

  /** What the model quotes is not the harness's doing, and a tool's result that names a skill does not offer it. */
  #search(strings: readonly string[], isFromModel: boolean, isResult: boolean): Contents {
    const held: Held[] = [];
    let length = 0;
    for (const text of strings) {
      for (const each of isFromModel ? [] : this.#heldIn(text))
        if (!(isResult && each.piece.isListing)) held.push({ ...each, offset: length + each.offset });
      length += text.length;
    }
    return { length, held };
  }

  #heldIn(text: string): readonly Held[] {
    if (this.sought.length === 0) return [];
    const known = this.#strings.get(text);
    if (known) return known;
    const sent = { text, letters: lettersOf(text) };
    const held = this.sought.flatMap((sought) =>
      sought.pieces.flatMap((piece) => {
        const found = piece.findIn(sent);
        return found ? { sought, piece, tokens: found.tokens, offset: found.at * text.length } : [];
      }),
    );
    this.#strings.set(text, held);
    return held;
  }
}
