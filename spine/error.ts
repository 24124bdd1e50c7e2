/** The log cannot be used as asked: it is damaged, another writer holds it, or it is a copy without the blob that is needed. */
export class SpineError extends Error {
  constructor(
    readonly kind: "damaged" | "locked" | "withheld",
    message: string,
  ) {
    super(message);
  }
}
