import { Stop } from "../../../shell/stop.js";
import {
  type Answered,
  type Asked,
  type Kind,
  REQUESTS,
  TICKS_UNTIL_LOST,
  type Ticket,
  type ToCoordinator,
  type ToWorker,
  tickMs,
} from "./messages.js";

interface Waiting {
  readonly message: ToCoordinator;
  resolve(answered: unknown): void;
  reject(error: unknown): void;
}

/**
 * A worker's connection to the coordinator for one job. Requests are numbered, and repeated when lost, so that each is
 * handled once and in order.
 */
export class JobConnection {
  readonly #abort = new AbortController();
  readonly #waiting = new Map<number, Waiting>();
  readonly #from: { worker: string; ticket: string; delivery: string };
  readonly #timer: NodeJS.Timeout;
  #sent = 0;
  #silence = 0;
  #cut: Stop | undefined;

  constructor(
    { ticket, lostAfterS }: Ticket,
    from: { worker: string; delivery: string },
    private readonly send: (message: ToCoordinator) => void,
  ) {
    this.#from = { ...from, ticket };
    this.#timer = setInterval(() => {
      if (++this.#silence > TICKS_UNTIL_LOST) this.cut(`the coordinator was silent for ${lostAfterS} s`);
      else send({ is: "ping", ...this.#from, waiting: [...this.#waiting.keys()] });
    }, tickMs(lostAfterS));
  }

  /** Aborts with a Stop when the work must end. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  async ask<K extends Kind>(kind: K, asked: Asked<K>): Promise<Answered<K>> {
    if (this.#cut) throw this.#cut;
    const number = ++this.#sent;
    const [oldest = number] = this.#waiting.keys();
    const message = { is: "request", ...this.#from, number, oldest, kind, asked } as const;
    const answered = await new Promise((resolve, reject) => {
      this.#waiting.set(number, { message, resolve, reject });
      this.send(message);
    });
    return REQUESTS[kind][1].parse(answered) as Answered<K>;
  }

  receive(message: Exclude<ToWorker, { is: "keys" }>): void {
    this.#silence = 0;
    if (message.is === "ended") this.cut("the coordinator has taken the job back");
    if (message.is === "interrupt") this.interrupt("the experiment was stopped");
    if (message.is === "answer") {
      this.#waiting.get(message.number)?.resolve(message.answered);
      this.#waiting.delete(message.number);
    }
    if (message.is === "pong")
      for (const lost of message.again.flatMap((number) => this.#waiting.get(number) ?? [])) this.send(lost.message);
  }

  /** Aborts the work, but keeps the connection open for its last events. */
  interrupt(reason: string): void {
    this.#abort.abort(new Stop("interrupted", reason));
  }

  cut(reason: string): void {
    this.#cut ??= new Stop("interrupted", reason);
    this.#abort.abort(this.#cut);
    clearInterval(this.#timer);
    for (const { reject } of this.#waiting.values()) reject(this.#cut);
    this.#waiting.clear();
  }
}
