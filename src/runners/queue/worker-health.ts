/**
 * A worker that fails this many jobs in a row gets no more. Failing fast keeps it idle, so it would take every retry.
 */
const MAX_FAILURES = 3;

/** Which workers will not or cannot do a coordinator's jobs, and why. */
export class WorkerHealth {
  readonly #refusals = new Map<string, string>();
  readonly #failures = new Map<string, number>();

  constructor(private readonly notify: (line: string) => void) {}

  refuses(worker: string, reason: string): void {
    if (this.#refusals.get(worker) !== reason) this.notify(`the worker ${worker} refuses: ${reason}`);
    this.#refusals.set(worker, reason);
  }

  failed(worker: string, reason: string): void {
    const failures = (this.#failures.get(worker) ?? 0) + 1;
    if (this.isBarred(worker)) return;
    this.#failures.set(worker, failures);
    if (failures < MAX_FAILURES) return;
    const why = `${worker} failed ${failures} jobs in a row, the last as ${reason}`;
    this.#refusals.set(worker, why);
    this.notify(`the worker ${why}. It gets no more until it is started again.`);
  }

  succeeded(worker: string): void {
    if (!this.isBarred(worker)) this.#failures.delete(worker);
  }

  isBarred(worker: string): boolean {
    return (this.#failures.get(worker) ?? 0) >= MAX_FAILURES;
  }

  isWilling(worker: string): boolean {
    return !this.#refusals.has(worker);
  }

  /** One of the reasons, if there is any. */
  get refusal(): string | undefined {
    return this.#refusals.values().next().value;
  }
}
