import { Stop } from "../../../shell/stop.js";
import {
  type Answered,
  type Asked,
  BEATS,
  beatMs,
  type Kind,
  REQUESTS,
  type Ticket,
  type ToCoordinator,
  type ToWorker,
} from "./letters.js";

interface Waiting {
  readonly letter: ToCoordinator;
  resolve(answered: unknown): void;
  reject(error: unknown): void;
}

/**
 * A worker's connection to the coordinator for one job. Requests are numbered, and repeated when lost, so that each is
 * handled once and in order.
 */
export class Line {
  readonly #abort = new AbortController();
  readonly #waiting = new Map<number, Waiting>();
  readonly #from: { worker: string; ticket: string; delivery: string };
  readonly #beat: NodeJS.Timeout;
  #sent = 0;
  #silence = 0;
  #cut: Stop | undefined;

  constructor(
    { ticket, lostAfterS }: Ticket,
    from: { worker: string; delivery: string },
    private readonly send: (letter: ToCoordinator) => void,
  ) {
    this.#from = { ...from, ticket };
    this.#beat = setInterval(() => {
      if (++this.#silence > BEATS) this.cut(`the coordinator was silent for ${lostAfterS} s`);
      else send({ is: "ping", ...this.#from, waiting: [...this.#waiting.keys()] });
    }, beatMs(lostAfterS));
  }

  /** Aborts with a Stop when the work must end. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  async ask<K extends Kind>(kind: K, asked: Asked<K>): Promise<Answered<K>> {
    if (this.#cut) throw this.#cut;
    const number = ++this.#sent;
    const [oldest = number] = this.#waiting.keys();
    const letter = { is: "request", ...this.#from, number, oldest, kind, asked } as const;
    const answered = await new Promise((resolve, reject) => {
      this.#waiting.set(number, { letter, resolve, reject });
      this.send(letter);
    });
    return REQUESTS[kind][1].parse(answered) as Answered<K>;
  }

  receive(letter: ToWorker): void {
    this.#silence = 0;
    if (letter.is === "ended") this.cut("the coordinator has taken the job back");
    if (letter.is === "interrupt") this.interrupt("the experiment was stopped");
    if (letter.is === "answer") {
      this.#waiting.get(letter.number)?.resolve(letter.answered);
      this.#waiting.delete(letter.number);
    }
    if (letter.is === "pong")
      for (const lost of letter.again.flatMap((number) => this.#waiting.get(number) ?? [])) this.send(lost.letter);
  }

  /** Aborts the work, but keeps the connection open for its last events. */
  interrupt(reason: string): void {
    this.#abort.abort(new Stop("interrupted", reason));
  }

  cut(reason: string): void {
    this.#cut ??= new Stop("interrupted", reason);
    this.#abort.abort(this.#cut);
    clearInterval(this.#beat);
    for (const { reject } of this.#waiting.values()) reject(this.#cut);
    this.#waiting.clear();
  }
}
