import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import { Queue } from "bullmq";
import { Stop } from "../../../shell/stop.js";
import { referenceCheck } from "../../../spine/references.js";
import type { Coordination, OpenRunner } from "../runner.js";
import { Delivery, type Office } from "./delivery.js";
import { BEATS, beatMs, type Ticket, ToCoordinator, type ToWorker } from "./letters.js";
import { Mailbox } from "./mailbox.js";
import { type Dispatch, orderingRunner } from "./orders.js";
import { contractKey, ownVersion, pulseKey, QUEUE, type Server } from "./redis.js";
import { Roster } from "./roster.js";
import { Shipping } from "./shipping.js";
import { Steps } from "./steps.js";

export interface Fleet {
  readonly server: Server;
  /** How long a worker, or the coordinator, may be silent before it counts as lost. */
  readonly lostAfterS: number;
  notify(line: string): void;
}

/** A job that is lost this often stops the experiment, as it may be what kills its workers. */
const MAX_LOSSES = 5;
/** How long Ctrl-C waits for workers to record how their calls ended. */
const GRACE_MS = 2000;

export const queuedRunner =
  (openRunner: Fleet): OpenRunner =>
  async (coordination) => {
    const coordinator = new Coordinator(openRunner, coordination);
    const { blobs, shipping } = coordinator.office;
    return {
      ...orderingRunner(
        blobs,
        (task) => shipping.ship(task),
        (dispatch) => coordinator.carryOut(dispatch),
      ),
      close: () => coordinator.close(),
    };
  };

interface Offer {
  readonly dispatch: Dispatch<unknown>;
  /** Called with the delivery when a worker claims the job, and with undefined when a worker refuses it. */
  taken(delivery: Delivery<unknown> | undefined): void;
  withdraw(error: unknown): void;
}

/**
 * Puts an experiment's jobs on the queue, and takes them back from workers that stop responding. Everything that it
 * stores in Redis is written again periodically, so Redis may be restarted empty.
 */
class Coordinator {
  readonly office: Office;
  readonly #id = randomBytes(8).toString("hex");
  readonly #version = ownVersion();
  readonly #queue: Queue<Ticket>;
  readonly #mailbox: Mailbox<ToCoordinator, ToWorker>;
  readonly #beat: NodeJS.Timeout;
  /** The jobs that wait for a worker, by ticket. A ticket can be claimed once. */
  readonly #offers = new Map<string, Offer>();
  readonly #deliveries = new Map<string, Delivery<unknown>>();
  readonly #roster: Roster;
  /** Why the server last refused a write. */
  #refused: string | undefined;
  #unposted: string[] = [];
  #tickets = 0;
  #beats = 0;
  #idleBeats = 0;
  #stopped: unknown;

  constructor(
    private readonly openRunner: Fleet,
    coordination: Coordination,
  ) {
    const { redis } = openRunner.server;
    const { blobs, record, interrupt } = coordination;
    this.#roster = new Roster(openRunner.notify);
    this.#mailbox = new Mailbox(redis, this.#id, ToCoordinator, (letter) => this.#receive(letter));
    this.office = {
      ...coordination,
      shipping: new Shipping(blobs),
      steps: new Steps(record),
      checkReferences: referenceCheck(blobs),
      send: (worker, letter) => this.#mailbox.send(worker, letter),
    };
    this.#queue = new Queue<Ticket>(QUEUE.name, { connection: redis, prefix: QUEUE.prefix }).on("error", () => {});
    this.#beat = setInterval(() => this.#keepTime(), beatMs(openRunner.lostAfterS));
    interrupt.addEventListener("abort", this.#interrupt);
    openRunner.notify(`sending the work to the workers on ${openRunner.server.shown}`);
    this.#announce();
  }

  async carryOut<T>(dispatch: Dispatch<T>): Promise<T> {
    const { interrupt, journal } = this.office;
    const failedOn = new Set<string>();
    for (let silences = 0; ; ) {
      const { worker, ended } = await this.#deliver(dispatch);
      const { ending, spend } = await ended;
      if ("error" in ending) throw this.#stop(ending.error);
      if ("result" in ending) {
        this.#roster.succeeded(worker);
        return ending.result as T;
      }
      interrupt.throwIfAborted();
      if (ending.by === "silence") silences += 1;
      if (ending.by === "failure") {
        this.#roster.failed(worker, ending.lost);
        failedOn.add(worker);
      }
      await journal.note("lease.lost", { worker, job: dispatch.name, reason: ending.lost, spend });
      if (silences + failedOn.size === MAX_LOSSES)
        throw this.#stop(
          new Stop(
            "fleet-fault",
            `${dispatch.name} was lost ${MAX_LOSSES} times, the last by ${worker} as ${ending.lost}`,
          ),
        );
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#beat);
    this.office.interrupt.removeEventListener("abort", this.#interrupt);
    this.#mailbox.close();
    // Workers drop the jobs that are left once the contract has gone.
    this.openRunner.server.redis.del(contractKey(this.#id)).catch(() => {});
    this.#queue.close().catch(() => {});
  }

  async #deliver(dispatch: Dispatch<unknown>): Promise<Delivery<unknown>> {
    for (;;) {
      this.office.interrupt.throwIfAborted();
      if (this.#stopped && isCutBy(this.#stopped, dispatch)) throw this.#stopped;
      const ticket = `${this.#id}-${++this.#tickets}`;
      const delivery = await new Promise<Delivery<unknown> | undefined>((taken, withdraw) => {
        this.#offers.set(ticket, { dispatch, taken, withdraw });
        if (this.#unposted.push(ticket) === 1) setImmediate(() => this.#post(this.#unposted.splice(0)));
      }).finally(() => this.#offers.delete(ticket));
      if (delivery) return delivery;
    }
  }

  /** A ticket that is on the queue already is not added again. */
  #post(tickets: readonly string[]): void {
    const { lostAfterS, server } = this.openRunner;
    const jobs = tickets.flatMap((ticket) => {
      const order = this.#offers.get(ticket)?.dispatch.order;
      // Runs that have already started go first, so that few are left half done when the budget runs out.
      const lifo = order?.do === "judge" || (order?.do === "work" && order.attempt > 1);
      const data = { coordinator: this.#id, ticket, version: this.#version, lostAfterS };
      return order
        ? { name: order.do, data, opts: { jobId: ticket, lifo, removeOnComplete: true, removeOnFail: true } }
        : [];
    });
    if (jobs.length > 0 && server.redis.status === "ready") this.#write(this.#queue.addBulk(jobs));
  }

  #announce(): void {
    const { redis } = this.openRunner.server;
    const { contract, record } = this.office;
    // A worker on this very machine must hide the suite and the experiment as well.
    const hidden = [".", ...contract.sandbox.hidden].map((path) => resolve(record.dir, path));
    const sent = JSON.stringify({ ...contract, tasks: [], sandbox: { ...contract.sandbox, hidden } });
    this.#write(redis.set(contractKey(this.#id), sent, "PX", this.#lifeMs));
  }

  /** Only remembers a failure, as a later tick repeats the write. */
  #write(writing: Promise<unknown>): void {
    writing.then(
      () => (this.#refused = undefined),
      ({ message }: Error) => (this.#refused = message),
    );
  }

  get #lifeMs(): number {
    return Math.ceil(this.openRunner.lostAfterS * 1000);
  }

  #receive(letter: ToCoordinator): void {
    const { worker, ticket } = letter;
    const offer = this.#offers.get(ticket);
    if (letter.is === "refusal") {
      this.#roster.refuses(worker, letter.reason);
      offer?.taken(undefined);
      return;
    }
    const isClaim = offer && letter.is === "request" && letter.kind === "claim";
    if (isClaim && this.#roster.isBarred(worker)) offer.taken(undefined);
    else if (isClaim) {
      const claimed = new Delivery(this.office, offer.dispatch, worker, letter.delivery);
      this.#offers.delete(ticket);

      this.#deliveries.set(ticket, claimed);
      void claimed.ended.then(() => this.#deliveries.delete(ticket));
      this.#idleBeats = 0;
      offer.taken(claimed);
    }
    const delivery = this.#deliveries.get(ticket);
    if (delivery?.id === letter.delivery) delivery.receive(letter);
    else this.#mailbox.send(worker, { is: "ended", delivery: letter.delivery });
  }

  #keepTime(): void {
    const { lostAfterS, server } = this.openRunner;
    const isUp = server.redis.status === "ready";
    const lost = isUp ? `nothing was heard of it for ${lostAfterS} s` : `${server.shown} did not answer`;
    for (const delivery of this.#deliveries.values())
      if (++delivery.silence > BEATS) delivery.end({ lost, by: "silence" });
    if (isUp)
      server.redis.pexpire(contractKey(this.#id), this.#lifeMs).then(
        (isThere) => {
          if (!isThere) this.#announce();
          if (!isThere || ++this.#beats % BEATS === 0) this.#post([...this.#offers.keys()]);
        },
        () => {},
      );
    this.#idleBeats = this.#offers.size > 0 && this.#deliveries.size === 0 ? this.#idleBeats + 1 : 0;
    if (this.#idleBeats > 0) void this.#lookForWorkers(isUp);
  }

  /**
   * Warns, and in the end stops, if no worker can take the jobs. A worker that is busy with another experiment is
   * waited for.
   */
  async #lookForWorkers(isUp: boolean): Promise<void> {
    const { lostAfterS } = this.openRunner;
    const { retryS } = this.office.contract.limits;
    const isOverdue = this.#idleBeats * beatMs(lostAfterS) >= retryS * 1000;
    if (this.#idleBeats !== 2 && !isOverdue) return;
    if (isUp && !this.#refused && (await this.#hasWillingWorker())) return;
    if (this.#deliveries.size > 0) return;
    const cause = this.#causeOfIdleness(isUp);
    if (isOverdue) this.#stop(new Stop("fleet-fault", `no job was taken for ${retryS} s, as ${cause}`));
    else this.openRunner.notify(`waiting, as ${cause}`);
  }

  /**
   * Redis also lists frozen clients and those of other databases, so a worker counts only if its heartbeat key exists.
   */
  async #hasWillingWorker(): Promise<boolean> {
    const clients = await this.#queue.getWorkers().catch(() => []);
    const willing = clients
      .map(({ rawname = "" }) => rawname.split(":").at(-1) ?? "")
      .filter((worker) => this.#roster.isWilling(worker));
    return willing.length > 0 && (await this.openRunner.server.redis.exists(willing.map(pulseKey)).catch(() => 0)) > 0;
  }

  #causeOfIdleness(isUp: boolean): string {
    const { shown } = this.openRunner.server;
    const { refusal } = this.#roster;
    if (!isUp) return `${shown} does not answer`;
    if (this.#refused) return `${shown} takes no jobs: ${this.#refused}`;
    return refusal
      ? `no worker can do them: ${refusal}`
      : `there is no worker; start one with "ralph worker --queue ${shown}"`;
  }

  /** After a stop, what is under way may finish and nothing new starts. */
  #stop(error: unknown): unknown {
    if (error instanceof Stop && error.kind === "judge-fault") return error;
    this.#stopped = error;
    for (const { dispatch, withdraw } of this.#offers.values()) if (isCutBy(error, dispatch)) withdraw(error);
    return error;
  }

  readonly #interrupt = (): void => {
    const error = this.#stop(this.office.interrupt.reason);
    for (const delivery of this.#deliveries.values()) {
      delivery.tell("interrupt");
      setTimeout(() => delivery.end({ error }), GRACE_MS).unref();
    }
  };
}

/** Work that has been paid for is still judged when the budget or the provider gives out. */
const isCutBy = (error: unknown, { order }: Dispatch<unknown>): boolean =>
  order.do !== "judge" || !(error instanceof Stop && (error.kind === "budget" || error.kind === "provider-fault"));
