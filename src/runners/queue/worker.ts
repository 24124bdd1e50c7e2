import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker as Consumer } from "bullmq";
import { removeFolder } from "../../../shell/folder.js";
import { SANDBOXES } from "../../../shell/sandboxes.js";
import { Stop } from "../../../shell/stop.js";
import { InputError } from "../../input/error.js";
import { secretKeys } from "../../models/credentials.js";
import { Contract, modelsOf } from "../../record/contract.js";
import { openSandbox } from "../local/sandbox.js";
import { newScratch } from "../local/scratch.js";
import { requireKeysAndClis } from "../requirements.js";
import { Cache } from "./cache.js";
import { doOrder, type Engagement } from "./job.js";
import { Ticket, type ToCoordinator, ToWorker } from "./letters.js";
import { Line } from "./line.js";
import { Mailbox } from "./mailbox.js";
import { contractKey, ownVersion, pulseKey, QUEUE, type Server } from "./redis.js";

export interface WorkerOptions {
  readonly server: Server;
  readonly jobs: number;
  readonly cache: string;
  /** Whether it takes the jobs of an experiment that runs with no sandbox. */
  readonly mayRunUnconfined: boolean;
  notify(line: string): void;
}

/** After a refusal or a failure, a slot pauses this long, so that another worker gets the job. */
const REST_MS = 2000;
/** The most coordinators whose sessions are kept. */
const MAX_ENGAGEMENTS = 32;
/** The heartbeat key expires after this long, and is renewed three times as often. */
const PULSE_MS = 30_000;

/** Takes jobs off the queue until it is closed. It writes no spine, and keeps nothing but its cache. */
export class Worker {
  readonly id = randomBytes(4).toString("hex");
  readonly version = ownVersion();
  readonly counts = { done: 0, failed: 0, refused: 0 };
  readonly #cache: Cache;
  readonly #scratch: string;
  readonly #consumer: Consumer;
  readonly #mailbox: Mailbox<ToWorker, ToCoordinator>;
  readonly #lines = new Map<string, Line>();
  readonly #busy = new Set<Promise<unknown>>();
  /** By coordinator. A string is the reason why its jobs are refused. */
  readonly #engagements = new Map<string, Promise<Engagement | string | undefined>>();
  readonly #closing = new AbortController();
  readonly #pulse: NodeJS.Timeout;
  #deliveries = 0;

  constructor(private readonly options: WorkerOptions) {
    const { server, jobs, cache } = options;
    this.#cache = new Cache(cache, this.id);
    this.#scratch = newScratch();
    const beat = () => void server.redis.set(pulseKey(this.id), "", "PX", PULSE_MS).catch(() => {});
    this.#pulse = setInterval(beat, PULSE_MS / 3).unref();
    server.redis.on("ready", beat);
    beat();
    this.#mailbox = new Mailbox(server.redis, this.id, ToWorker, (letter) =>
      this.#lines.get(letter.delivery)?.receive(letter),
    );
    const take = async ({ data }: { data: unknown }) => {
      const taking = this.#take(Ticket.parse(data));
      this.#busy.add(taking);
      if (await taking.finally(() => this.#busy.delete(taking)))
        await sleep(REST_MS, undefined, { signal: this.#closing.signal });
    };
    // BullMQ's own lock matters only until a job is claimed. After that the coordinator watches the worker's pings.
    const locks = { lockDuration: 10_000, stalledInterval: 5000 };
    this.#consumer = new Consumer(QUEUE.name, take, {
      connection: server.redis,
      prefix: QUEUE.prefix,
      name: this.id,
      concurrency: jobs,
      ...locks,
    }).on("error", () => {});
  }

  /** Takes no more jobs, and resolves when those that it has are done. */
  async close(): Promise<void> {
    this.#closing.abort();
    clearInterval(this.#pulse);
    const closed = this.#consumer.close().catch(() => {});
    await Promise.allSettled(this.#busy);
    // With the server down, BullMQ would wait for it without end.
    await Promise.race([closed, sleep(1000, undefined, { ref: false })]);
    this.#mailbox.close();
    removeFolder(this.#scratch);
  }

  /** Ends the jobs that it has, which then go to other workers. */
  handBack(): void {
    for (const line of this.#lines.values()) line.interrupt("its worker was stopped");
  }

  /** Runs one job. Returns whether its slot must pause afterwards. */
  async #take(ticket: Ticket): Promise<boolean> {
    const send = (letter: ToCoordinator) => this.#mailbox.send(ticket.coordinator, letter);
    if (!(await this.options.server.redis.exists(contractKey(ticket.coordinator)))) return false;
    const engagement = await this.#engagementFor(ticket);
    if (engagement === undefined) return false;
    if (typeof engagement === "string") {
      this.counts.refused += 1;
      send({ is: "refusal", worker: this.id, ticket: ticket.ticket, reason: engagement });
      return true;
    }

    const delivery = `${this.id}-${++this.#deliveries}`;
    const line = new Line(ticket, { worker: this.id, delivery }, send);
    this.#lines.set(delivery, line);
    try {
      // A ticket may have been claimed already, or withdrawn.
      const claimed = await line.ask("claim", {}).catch(() => undefined);
      if (!claimed) return true;
      await doOrder(claimed, line, engagement, this.#cache, this.#scratch);
      this.counts.done += 1;
      return false;
    } catch (error) {
      const kind = error instanceof Stop ? error.kind : undefined;
      const message = String((error as Error).message);
      this.counts.failed += 1;
      this.options.notify(`${engagement.contract.name}: a job ended early: ${message}`);
      await line.ask("fail", { kind, message }).catch(() => {});
      return kind === undefined;
    } finally {
      line.cut("the job has ended");
      this.#lines.delete(delivery);
    }
  }

  #engagementFor({ coordinator, version }: Ticket): Promise<Engagement | string | undefined> {
    const known = this.#engagements.get(coordinator);
    if (known) return known;
    const engaging = this.#engage(coordinator, version).then(
      (engagement) => {
        if (engagement) this.options.notify(`working for ${engagement.contract.name}`);
        else this.#engagements.delete(coordinator);
        return engagement;
      },
      ({ message }: Error) => {
        this.options.notify(`refusing a coordinator's jobs: ${message}`);
        return message;
      },
    );
    this.#engagements.set(coordinator, engaging);
    for (const oldest of [...this.#engagements.keys()].slice(0, -MAX_ENGAGEMENTS)) this.#engagements.delete(oldest);
    return engaging;
  }

  /** Throws the reason if this machine cannot run the coordinator's jobs. Undefined if the coordinator has gone. */
  async #engage(coordinator: string, version: string): Promise<Engagement | undefined> {
    if (version !== this.version)
      throw new InputError(
        `it is version ${this.version}, and the coordinator is ${version}. Install the same on both.`,
      );
    const sent = await this.options.server.redis.get(contractKey(coordinator));
    if (sent === null) return undefined;
    const contract = Contract.parse(JSON.parse(sent));
    const { kind, mounts, systems = [] } = contract.sandbox;
    if (kind === "off" && !this.options.mayRunUnconfined)
      throw new InputError("the experiment runs with no sandbox. To allow that, start the worker with --sandbox off.");
    const problem = await SANDBOXES[kind].problem();
    if (problem) throw new InputError(`it has no sandbox: ${problem}.`);
    const missing = [...mounts, ...systems].find((path) => isAbsolute(path) && !existsSync(path));
    if (missing) throw new InputError(`it has no ${missing}, which the experiment shows in its sandbox.`);
    requireKeysAndClis(contract);
    return {
      contract,
      sandbox: openSandbox(contract, this.#cache.dir, this.#scratch),
      keys: secretKeys(modelsOf(contract)),
      reached: new Set(),
      served: new Map(),
    };
  }
}
