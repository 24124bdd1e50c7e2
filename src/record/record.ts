import { existsSync } from "node:fs";
import { join } from "node:path";
import { Blobs } from "../../spine/blobs.js";
import { readIntact, SPINE_FILE, type SpineEvent, START } from "../../spine/chain.js";
import { SpineError } from "../../spine/error.js";
import { InputError } from "../input/error.js";
import { CELLS_FOLDER, type Contract, partsOf } from "./contract.js";
import { dataOf, type Event, type Events, parseEvent } from "./events.js";

/** Reports count these, and a replay finds them by key. One without a key would be counted and never checked. */
const RESULTS = new Set(["decision.made", "run.ended", "attempt.worked", "attempt.judged", "tree.judged"]);

/** An experiment's spine, as far as it has been read or written. */
export class ExperimentRecord {
  readonly events: Event[] = [];
  /** The events that are durable steps. */
  readonly steps: SpineEvent[] = [];
  readonly blobs: Blobs;
  head = START.head;
  /** The hash of the first line, which holds the contract. */
  start = START.head;
  /** Few, and needed whenever the contract is. */
  readonly #amendments: Event[] = [];

  constructor(readonly dir: string) {
    this.blobs = new Blobs(dir, "read");
  }

  static read(dir: string): ExperimentRecord {
    const record = new ExperimentRecord(dir);
    readSound(dir, (event) => record.add(event));
    return record;
  }

  add(stored: SpineEvent): Event | undefined {
    const event = parseEvent(stored);
    this.head = stored.hash;
    if (stored.seq === 1) this.start = stored.hash;
    if (event) this.events.push(event);
    if (event?.type === "experiment.amended" || event?.type === "stage.opened") this.#amendments.push(event);
    if (event && typeof stored.data.key === "string") this.steps.push(stored);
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
    const contract = { ...first.data.contract, limits };
    return contract.method === "evolve"
      ? {
          ...contract,
          opened: [
            ...(contract.closing ? [{ stage: "scorecard" as const, ...contract.closing }] : []),
            ...dataOf(this.#amendments, "stage.opened"),
          ],
        }
      : contract;
  }

  /** How the last pass ended. One that was killed, or is still going, has not said. */
  get ending(): Events["experiment.ended"] {
    const last = this.events.findLast(({ type }) => type === "experiment.ended" || type === "experiment.resumed");
    return last?.type === "experiment.ended"
      ? last.data
      : { status: "interrupted", reason: "it was killed, or is still running" };
  }
}

/** For a command that reads runs. */
export function withRuns(record: ExperimentRecord): ExperimentRecord {
  const { contract, dir } = record;
  const [first] = partsOf(contract);
  if (!first) return record;
  throw new InputError(
    `${dir}: a ${contract.method}'s runs are in its cells. Name one, such as ${join(dir, CELLS_FOLDER, first.name)}.`,
  );
}

/** Reads a spine without its lock. A torn last line is not part of it; any other damage throws. */
export function readSound(dir: string, visit: (event: SpineEvent) => void): void {
  readIntact(spineFile(dir), visit);
}

export function spineFile(dir: string): string {
  const file = join(dir, SPINE_FILE);
  if (!existsSync(file))
    throw new InputError(`${dir}: expected an experiment's folder, but it holds no ${SPINE_FILE}.`);
  return file;
}
