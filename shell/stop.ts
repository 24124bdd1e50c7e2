export const STOP_KINDS = ["budget", "provider-fault", "judge-fault", "fleet-fault", "interrupted"] as const;

/**
 * Unwinds a method that cannot go on now. The steps that it cuts short record no result, so they are never
 * taken for evidence, and a resume tries them again.
 */
export class Stop extends Error {
  constructor(
    readonly kind: (typeof STOP_KINDS)[number],
    message: string,
  ) {
    super(message);
  }
}
