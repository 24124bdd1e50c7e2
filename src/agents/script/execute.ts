import * as z from "zod";
import { describeCall } from "../../record/episode.js";
import { total } from "../../stats/sums.js";
import type { Job, Session } from "../agent.js";
import { capability, Refused, runGuest } from "../capabilities.js";
import { runCapability } from "../commands.js";
import { excerpt } from "../excerpt.js";
import { GuestFailure, type GuestLimits } from "../guest.js";
import { callCapability } from "../session.js";
import { moduleOf } from "./reply.js";

/** In characters. */
export const MAX_INPUT = 32_000_000;
/** The most characters that all the children in one tree of invocations may be given. */
export const MAX_HANDED = 8 * MAX_INPUT;
export const MAX_PROMPT = 32_000;
export const MAX_FEEDBACK = 8000;
const MAX_ANSWER = 1_000_000;
const MAX_GUEST_TEXT = 32_000;
const MAX_MARKS = 1_000_000;

const SCRIPT_LIMITS: GuestLimits = { megabytes: 512, steps: 100_000_000, seconds: 10, answer: 2 * MAX_INPUT };

const Text = (most: number) => z.string().trim().min(1).max(most);
const ChildOptions = z.strictObject({
  input: z.string().max(MAX_INPUT).optional(),
  constitution: z.string().max(MAX_GUEST_TEXT).optional(),
  harness: Text(MAX_GUEST_TEXT).optional(),
});

/** The result of one script. Its requests, such as for children, take effect only after this is recorded. */
export interface ScriptResult {
  feedback: string;
  /** Its last value, for the next script. */
  value?: unknown;
  end?: { outcome: "answered" | "impeded"; text: string };
  children: (z.infer<typeof ChildOptions> & { prompt: string })[];
  marks: [item: string, label: string][];
  reports: string[];
  commands: string[];
}

export const withoutRequests = (feedback: string, commands: string[] = []): ScriptResult => ({
  feedback,
  children: [],
  marks: [],
  reports: [],
  commands,
});

export const lengthOf = (options: ScriptResult["children"][number]): number =>
  total(Object.values(options).map((text) => text?.length ?? 0));

interface ScriptScope {
  readonly globals: { input: string; last: unknown; children: unknown; constitution: string; harness: string };
  /**
   * How many more children it may invoke, the message if it invokes too many, and how many characters it may give them.
   */
  readonly quota: { children: number; limit: string; characters: number };
  readonly session: Session | undefined;
}

/**
 * Runs one script. If it throws or exceeds a limit, that becomes its feedback, and only its shell commands keep their
 * effect.
 */
export async function execute(
  job: Job,
  script: string,
  { globals, quota, session }: ScriptScope,
): Promise<ScriptResult> {
  const done = withoutRequests("");
  const printed: string[] = [];
  const mayHand = Math.min(quota.characters, 2 * MAX_INPUT);
  let handed = 0;
  const textOf = (value: unknown) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
  const ending = (name: string, outcome: "answered" | "impeded") =>
    capability(name, z.tuple([z.unknown()]), (value) => {
      if (done.end)
        throw new Refused(
          `${name}: the script has ${done.end.outcome === "answered" ? "answered" : "called impede"} already`,
        );
      if (textOf(value).length > MAX_ANSWER) throw new Refused(`${name}: the limit is ${MAX_ANSWER} characters`);
      done.end = { outcome, text: textOf(value) };
    });
  const Word = z.union([z.string().max(200), z.number(), z.boolean()]).transform(String);
  // The monitor has read the script, but not a command or a call that the script builds at run time. So review that now.
  const review = async (action: string) => {
    const { block, ending } = (await job.monitor?.(action)) ?? {};
    if (block !== undefined || ending)
      throw new Refused(`Blocked by the monitor: ${block ?? "the budget cannot pay for a review"}`);
  };
  const awaited = {
    run: runCapability(job, {
      async before(text) {
        const isRead = [text, JSON.stringify(text)].some((written) => script.includes(written));
        if (!isRead) await review(`Its script runs this command:\n${text}`);
      },
      after: (command) => done.commands.push(command),
    }),
    ...(session && {
      call: callCapability({
        ...session,
        async call(name, input) {
          await review(`Its script calls ${describeCall({ name, input })}`);
          return session.call(name, input);
        },
      }),
    }),
  };
  const oneWay = {
    answer: ending("answer", "answered"),
    impede: ending("impede", "impeded"),
    invoke: capability("invoke", z.tuple([Text(MAX_PROMPT), ChildOptions.optional()]), (prompt, options?) => {
      handed += lengthOf({ prompt, ...options });
      if (handed > mayHand) throw new Refused(`invoke: children may be handed ${mayHand} characters here`);
      if (done.children.push({ prompt, ...options }) > quota.children) throw new Refused(`invoke: ${quota.limit}`);
    }),
    mark: capability("mark", z.tuple([Word, Word]), (item, label) => {
      if (done.marks.push([item, label]) > MAX_MARKS) throw new Refused(`mark: the limit is ${MAX_MARKS}`);
    }),
    report: capability("report", z.tuple([Text(2000)]), (text) => done.reports.length < 100 && done.reports.push(text)),
    print: capability(
      "console.log",
      z.array(z.unknown()),
      (...values) => printed.length < 1000 && printed.push(excerpt(values.map(textOf).join(" "), MAX_FEEDBACK)),
    ),
  };
  const capabilities = { ...awaited, ...oneWay };
  const wrapped = moduleOf(script, [...Object.keys(globals), ...Object.keys(capabilities), "console"]);
  try {
    if ("error" in wrapped) throw new GuestFailure(wrapped.error);
    const value = await runGuest({
      name: "script.js",
      ...wrapped,
      main: MAIN,
      given: globals,
      capabilities,
      oneWay: Object.keys(oneWay),
      limits: SCRIPT_LIMITS,
      job,
    });
    if (done.end && done.children.length > 0)
      throw new GuestFailure("a script cannot both invoke and end. Answer once the children have");
    const shown = [...printed, textOf(value)].filter(Boolean).join("\n");
    return {
      ...done,
      value: textOf(value).length <= MAX_ANSWER ? value : undefined,
      feedback: excerpt(shown, MAX_FEEDBACK),
    };
  } catch (error) {
    if (!(error instanceof GuestFailure)) throw error;
    const hint = EXPECTS_NODE.test(error.message) ? [NOT_NODE] : [];
    const feedback = excerpt([...printed, `The script failed: ${error.message}`, ...hint].join("\n"), MAX_FEEDBACK);
    return withoutRequests(feedback, done.commands);
  }
}

const EXPECTS_NODE = /'(require|process|fs)' is not defined|'import' and 'export'/;
const NOT_NODE =
  'This is not Node: it has no modules and no files. The text is in the variable input, as in input.split("\\n").';

const MAIN =
  "(script, globals, host) => script.default({ ...globals, ...host, console: { log: host.print, error: host.print } })";
