/** A system call failed once the experiment had begun. That is no mistake in the input, and money may have been spent. */
export class MidExperimentError extends Error {
  readonly code: string | undefined;

  constructor(cause: NodeJS.ErrnoException) {
    super(cause.message, { cause });
    this.code = cause.code;
  }
}
