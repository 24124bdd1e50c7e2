import { StringDecoder } from "node:string_decoder";
import { MAX_OUTPUT_BYTES } from "../../../shell/process.js";
import { jsonIn } from "../../input/json.js";
import type { Cli, Progress } from "./cli.js";

const GRACE_MS = 10_000;
/** A command in the background may be a test run that the CLI will come back to, or a server that never ends. */
const COMMAND_GRACE_MS = 60_000;

/** Follows a CLI's output, and says when one that has given its result has had long enough to exit. */
export class GracePeriod {
  readonly #expiry = new AbortController();
  readonly #decoder = new StringDecoder();
  readonly #subagents = new Set<string>();
  readonly #commands = new Set<string>();
  #unfinishedLine = "";
  #isWorking = true;
  #idleMs = () => Infinity;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly progress: Cli["progress"]) {}

  /** Aborts when the CLI is to be ended. */
  get expired(): AbortSignal {
    return this.#expiry.signal;
  }

  /** Whether it has given a result, and neither it nor a subagent has work in hand. */
  get hasResult(): boolean {
    return !this.#isWorking && this.#subagents.size === 0;
  }

  /** Counts the grace from the end of the CLI's last model request, where that is later than its result. */
  waitFor(idleMs: () => number): void {
    this.#idleMs = idleMs;
  }

  readonly read = (chunk: Buffer): void => {
    const [first = "", ...rest] = this.#decoder.write(chunk).split("\n");
    const lines = [this.#unfinishedLine + first, ...rest];
    const last = lines.pop() ?? "";
    this.#unfinishedLine = last.length > MAX_OUTPUT_BYTES ? "" : last;
    for (const line of lines) {
      const progress = line.startsWith("{") && jsonIn(line, this.progress);
      if (progress) this.#follow(progress);
    }
  };

  stop(): void {
    clearTimeout(this.#timer);
  }

  #follow(progress: Progress): void {
    if (progress.kind === "subagent-started") this.#subagents.add(progress.id);
    else if (progress.kind === "command-started") this.#commands.add(progress.id);
    else if (progress.kind === "task-ended")
      for (const ids of [this.#subagents, this.#commands]) ids.delete(progress.id);
    else this.#isWorking = progress.kind === "working";
    this.stop();
    if (this.hasResult) this.#expireIn(this.#commands.size > 0 ? COMMAND_GRACE_MS : GRACE_MS);
  }

  #expireIn(ms: number): void {
    this.#timer = setTimeout(() => {
      const left = GRACE_MS - this.#idleMs();
      if (left > 0) this.#expireIn(left);
      else this.#expiry.abort();
    }, ms);
  }
}
