import * as z from "zod";
import { Spend } from "./spend.js";

/** One reply of a model that several runs may have shared. */
export const Sample = z.object({ place: z.string(), spend: Spend });
export type Sample = z.infer<typeof Sample>;

/** What a label-free probe showed. `ok` is null where the task has nothing to run. It is never a verdict. */
export const Probed = z.object({ ok: z.boolean().nullable(), output: z.string() });
export type Probed = z.infer<typeof Probed>;

/** What a program did on one task. */
export const Trace = z.object({
  steps: z.array(z.object({ did: z.string(), given: z.string(), got: z.string() })),
  samples: z.array(Sample),
  /** The task's test on what was handed in. */
  final: Probed.optional(),
});
export type Trace = z.infer<typeof Trace>;

export const describeTrace = ({ steps, final }: Trace): string =>
  [
    ...steps.map(
      ({ did, given, got }, index) => `${index + 1}. ${did}${given ? `, given:\n${given}\n` : " "}gave:\n${got}`,
    ),
    ...(final
      ? [
          `In the end, the public test ${final.ok === null ? "could not be run" : final.ok ? "ran" : "failed"}:\n${final.output}`,
        ]
      : []),
  ].join("\n\n");
