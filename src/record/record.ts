import { existsSync } from "node:fs";
import { join } from "node:path";
import type * as z from "zod";
import { Blobs } from "../../spine/blobs.js";
import { readIntact, SPINE_FILE, type SpineEvent, START } from "../../spine/chain.js";
import { SpineError } from "../../spine/error.js";
import { Journal } from "../../spine/journal.js";
import { InputError } from "../input/error.js";
import { CELLS_FOLDER, type Contract, childrenOf } from "./contract.js";
import { dataOf, type Event, type Events } from "./events.js";
import { agreesWithFormat1 } from "./format-1/agreement.js";
import { stepsOfFormat1 } from "./format-1/steps.js";
import { EventReader, validAt } from "./parse-event.js";

/**
 * The event types that must have a key. Reports count them and a replay finds them by key, so one without a key would
 * be counted and never checked.
 */
const RESULTS = new Set([
  "decision.made",
  "run.ended",
  "attempt.worked",
  "attempt.judged",
  "tree.judged",
  "check.marked",
]);

/** An experiment's spine, as far as it has been read or written. */
export class ExperimentRecord {
  readonly events: Event[] = [];
  /** The events that are durable steps. */
  readonly steps: SpineEvent[] = [];
  readonly blobs: Blobs;
  head = START.head;
  /** The hash of the first line, which holds the contract. */
  start = START.head;
  /** The events that amend the contract. They are kept apart, so that reading the contract need not scan all events. */
  readonly #amendments: Event[] = [];

  readonly #reader = new EventReader();

  constructor(readonly dir: string) {
    this.blobs = new Blobs(dir, "read");
  }

  static read(dir: string): ExperimentRecord {
    const record = new ExperimentRecord(dir);
    readIntactEvents(dir, (event) => record.add(event));
    return record;
  }

  add(stored: SpineEvent): Event | undefined {
    const { line, event } = this.#reader.read(stored);
    this.head = stored.hash;
    if (stored.seq === 1) this.start = stored.hash;
    if (event) this.events.push(event);
    if (event?.type === "experiment.amended" || event?.type === "stage.opened") this.#amendments.push(event);
    if (event && typeof stored.data.key === "string") this.steps.push(line);
    else if (RESULTS.has(stored.type))
      throw new SpineError("damaged", `line ${stored.seq}: this ${stored.type} event has no key`);
    return event;
  }

  /** The contract, with its amendments. */
  get contract(): Contract {
    const [first] = this.events;
    if (first?.type !== "experiment.started") {
      throw new InputError(
        `${this.dir}: the experiment was stopped before it began, and nothing was spent. Run its command again.`,
      );
    }
    const limits = dataOf(this.#amendments, "experiment.amended").at(-1)?.to ?? first.data.contract.limits;
    return { ...first.data.contract, limits, opened: dataOf(this.#amendments, "stage.opened") };
  }

  /** The record with its contract checked against a method's own schema. */
  as<C extends Contract>(schema: z.ZodType<C>): RecordOf<C> {
    const { dir, head, start, events, steps, blobs, ending } = this;
    const contract = validAt(1, "experiment.started", schema, this.contract);
    return { dir, head, start, events, steps, blobs, ending, contract };
  }

  /** The durable steps, for one pass. Without `append` the pass is a replay. */
  journal(append?: (type: string, data: SpineEvent["data"]) => Promise<SpineEvent>): Journal<Events> {
    return this.#reader.format === 1
      ? new Journal(stepsOfFormat1(this.steps, this.contract), append, agreesWithFormat1)
      : new Journal(this.steps, append);
  }

  /**
   * How the last pass ended. A pass that was killed or is still running has recorded no ending, and counts as
   * interrupted.
   */
  get ending(): Events["experiment.ended"] {
    const last = this.events.findLast(({ type }) => type === "experiment.ended" || type === "experiment.resumed");
    return last?.type === "experiment.ended"
      ? last.data
      : { status: "interrupted", reason: "it was killed, or is still running" };
  }
}

/** A record as its method reads it. */
export interface RecordOf<C extends Contract = Contract>
  extends Pick<ExperimentRecord, "dir" | "head" | "start" | "events" | "steps" | "blobs" | "ending"> {
  readonly contract: C;
}

/** Refuses an experiment whose runs are in child experiments, for a command that reads runs. */
export function requireOwnRuns(record: ExperimentRecord): ExperimentRecord {
  const { contract, dir } = record;
  const [first] = childrenOf(contract);
  if (!first) return record;
  throw new InputError(
    `${dir}: a ${contract.method}'s runs are in its cells. Name one, such as ${join(dir, CELLS_FOLDER, first.name)}.`,
  );
}

/** Reads a spine without its lock. A torn last line is not part of it; any other damage throws. */
export function readIntactEvents(dir: string, visit: (event: SpineEvent) => void): void {
  readIntact(spineFile(dir), visit);
}

export function spineFile(dir: string): string {
  const file = join(dir, SPINE_FILE);
  if (!existsSync(file))
    throw new InputError(`${dir}: expected an experiment's folder, but it holds no ${SPINE_FILE}.`);
  return file;
}
