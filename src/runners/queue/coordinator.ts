import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import { Queue } from "bullmq";
import { Stop } from "../../../shell/stop.js";
import { referenceCheck } from "../../../spine/references.js";
import type { Coordination, OpenRunner } from "../runner.js";
import { BlobServer } from "./blob-server.js";
import { Delivery, type DeliveryContext } from "./delivery.js";
import { TICKS_UNTIL_LOST, type Ticket, ToCoordinator, type ToWorker, tickMs } from "./messages.js";
import { type Dispatch, orderingRunner } from "./orders.js";
import { contractKey, heartbeatKey, ownVersion, QUEUE, type Server } from "./redis.js";
import { RedisChannel } from "./redis-channel.js";
import { StepIndex } from "./step-index.js";
import { WorkerHealth } from "./worker-health.js";

interface QueueOptions {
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
  (options: QueueOptions): OpenRunner =>
  async (coordination) => {
    const coordinator = new Coordinator(options, coordination);
    const { blobs, blobServer } = coordinator.context;
    return {
      ...orderingRunner(
        blobs,
        (task) => blobServer.pack(task),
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
  readonly context: DeliveryContext;
  readonly #id = randomBytes(8).toString("hex");
  readonly #version = ownVersion();
  readonly #queue: Queue<Ticket>;
  readonly #channel: RedisChannel<ToCoordinator, ToWorker>;
  readonly #timer: NodeJS.Timeout;
  /** The jobs that wait for a worker, by ticket. A ticket can be claimed once. */
  readonly #offers = new Map<string, Offer>();
  readonly #deliveries = new Map<string, Delivery<unknown>>();
  readonly #health: WorkerHealth;
  /** Why the server last refused a write. */
  #refused: string | undefined;
  #unposted: string[] = [];
  #tickets = 0;
  #ticks = 0;
  #idleTicks = 0;
  #stopped: unknown;

  constructor(
    private readonly options: QueueOptions,
    coordination: Coordination,
  ) {
    const { redis } = options.server;
    const { blobs, record, interrupt } = coordination;
    this.#health = new WorkerHealth(options.notify);
    this.#channel = new RedisChannel(redis, this.#id, ToCoordinator, (message) => this.#receive(message));
    this.context = {
      ...coordination,
      blobServer: new BlobServer(blobs),
      steps: new StepIndex(record),
      checkReferences: referenceCheck(blobs),
      send: (worker, message) => this.#channel.send(worker, message),
    };
    this.#queue = new Queue<Ticket>(QUEUE.name, { connection: redis, prefix: QUEUE.prefix }).on("error", () => {});
    this.#timer = setInterval(() => this.#tick(), tickMs(options.lostAfterS));
    interrupt.addEventListener("abort", this.#interrupt);
    options.notify(`sending the work to the workers on ${options.server.shown}`);
    this.#announce();
  }

  async carryOut<T>(dispatch: Dispatch<T>): Promise<T> {
    const { interrupt, journal } = this.context;
    const failedOn = new Set<string>();
    for (let silences = 0; ; ) {
      const { worker, ended } = await this.#deliver(dispatch);
      const { ending, spend } = await ended;
      if ("error" in ending) throw this.#stop(ending.error);
      if ("result" in ending) {
        this.#health.succeeded(worker);
        return ending.result as T;
      }
      interrupt.throwIfAborted();
      if (ending.by === "silence") silences += 1;
      if (ending.by === "failure") {
        this.#health.failed(worker, ending.lost);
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
    clearInterval(this.#timer);
    this.context.interrupt.removeEventListener("abort", this.#interrupt);
    this.#channel.close();
    // Workers drop the jobs that are left once the contract has gone.
    this.options.server.redis.del(contractKey(this.#id)).catch(() => {});
    this.#queue.close().catch(() => {});
  }

  async #deliver(dispatch: Dispatch<unknown>): Promise<Delivery<unknown>> {
    for (;;) {
      this.context.interrupt.throwIfAborted();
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
    const { lostAfterS, server } = this.options;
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
    const { redis } = this.options.server;
    const { contract, record } = this.context;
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
    return Math.ceil(this.options.lostAfterS * 1000);
  }

  #receive(message: ToCoordinator): void {
    const { worker, ticket } = message;
    const offer = this.#offers.get(ticket);
    if (message.is === "refusal") {
      this.#health.refuses(worker, message.reason);
      offer?.taken(undefined);
      return;
    }
    const isClaim = offer && message.is === "request" && message.kind === "claim";
    if (isClaim && this.#health.isBarred(worker)) offer.taken(undefined);
    else if (isClaim) {
      const claimed = new Delivery(this.context, offer.dispatch, worker, message.delivery);
      this.#offers.delete(ticket);
      this.#deliveries.set(ticket, claimed);
      void claimed.ended.then(() => this.#deliveries.delete(ticket));
      this.#idleTicks = 0;
      offer.taken(claimed);
    }
    const delivery = this.#deliveries.get(ticket);
    if (delivery?.id === message.delivery) delivery.receive(message);
    else this.#channel.send(worker, { is: "ended", delivery: message.delivery });
  }

  #tick(): void {
    const { lostAfterS, server } = this.options;
    const isUp = server.redis.status === "ready";
    const lost = isUp ? `nothing was heard of it for ${lostAfterS} s` : `${server.shown} did not answer`;
    for (const delivery of this.#deliveries.values())
      if (++delivery.silence > TICKS_UNTIL_LOST) delivery.end({ lost, by: "silence" });
    if (isUp)
      server.redis.pexpire(contractKey(this.#id), this.#lifeMs).then(
        (isThere) => {
          if (!isThere) this.#announce();
          if (!isThere || ++this.#ticks % TICKS_UNTIL_LOST === 0) this.#post([...this.#offers.keys()]);
        },
        () => {},
      );
    this.#idleTicks = this.#offers.size > 0 && this.#deliveries.size === 0 ? this.#idleTicks + 1 : 0;
    if (this.#idleTicks > 0) void this.#lookForWorkers(isUp);
  }

  /**
   * Warns, and in the end stops, if no worker can take the jobs. A worker that is busy with another experiment is
   * waited for.
   */
  async #lookForWorkers(isUp: boolean): Promise<void> {
    const { lostAfterS } = this.options;
    const { retryS } = this.context.contract.limits;
    const isOverdue = this.#idleTicks * tickMs(lostAfterS) >= retryS * 1000;
    if (this.#idleTicks !== 2 && !isOverdue) return;
    if (isUp && !this.#refused && (await this.#hasWillingWorker())) return;
    if (this.#deliveries.size > 0) return;
    const cause = this.#causeOfIdleness(isUp);
    if (isOverdue) this.#stop(new Stop("fleet-fault", `no job was taken for ${retryS} s, as ${cause}`));
    else this.options.notify(`waiting, as ${cause}`);
  }

  /**
   * Redis also lists frozen clients and those of other databases, so a worker counts only if its heartbeat key exists.
   */
  async #hasWillingWorker(): Promise<boolean> {
    const clients = await this.#queue.getWorkers().catch(() => []);
    const willing = clients
      .map(({ rawname = "" }) => rawname.split(":").at(-1) ?? "")
      .filter((worker) => this.#health.isWilling(worker));
    return willing.length > 0 && (await this.options.server.redis.exists(willing.map(heartbeatKey)).catch(() => 0)) > 0;
  }

  #causeOfIdleness(isUp: boolean): string {
    const { shown } = this.options.server;
    const { refusal } = this.#health;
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
    const error = this.#stop(this.context.interrupt.reason);
    for (const delivery of this.#deliveries.values()) {
      delivery.tell("interrupt");
      setTimeout(() => delivery.end({ error }), GRACE_MS).unref();
    }
  };
}

/** Work that has been paid for is still judged when the budget or the provider gives out. */
const isCutBy = (error: unknown, { order }: Dispatch<unknown>): boolean =>
  order.do !== "judge" || !(error instanceof Stop && (error.kind === "budget" || error.kind === "provider-fault"));
