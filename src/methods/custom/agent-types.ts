/**
 * One attempt at a task. It gives what it has to say, which is the answer where a task takes a reply. Like a method it is
 * run again on a resume, so it must await each effect before the next.
 */
export type UserAgent = (job: UserJob) => Promise<string>;

/** When a limit is met, these throw, and the work so far is judged. */
export interface UserJob {
  readonly prompt: string;
  /** The harness's instructions and skills. */
  readonly instructions: string;
  /** One model call, through the gateway. */
  say(messages: readonly { role: "system" | "user" | "assistant"; content: string }[]): Promise<string>;
  /** A text file of the workspace, or a folder's listing. A mistake in these three comes back as "Error: ...". */
  read(path: string): Promise<string>;
  write(path: string, text: string): Promise<string>;
  /** Runs in the sandbox, and gives the output with the exit code. */
  shell(command: string): Promise<string>;
}
