import * as z from "zod";
import { excerpt, fenced } from "../../agents/excerpt.js";
import { Edit, FORM_FILE, type Surface, type Texts } from "../../harness/edits.js";
import { describeForm, formWithin, NOTE_KINDS } from "../../harness/form.js";
import type { Question } from "../../lab/questions.js";
import { total } from "../../stats/sums.js";
import { PROGRAM_GUIDE } from "../shared/program-guide.js";
import type { EvolveContract, Sizes } from "./contract.js";
import type { ProposalDecision } from "./decisions.js";
import { mayEdit } from "./guards.js";
import { LAYERS_GUIDE } from "./layers-guide.js";
import { describeDetail } from "./reasons.js";

/** What the proposer is asked. It is given no task but through `evidence`, which holds train tasks alone. */

interface ProposerInput {
  readonly contract: Pick<EvolveContract, "goal" | "checks" | "surfaces" | "profile" | "limits">;
  readonly texts: Texts;
  /** Sections on the calls that failed and on the sandbox, each followed by a blank line. */
  readonly failingCalls: string;
  readonly evidence: string;
  readonly earlier: readonly EarlierProposal[];
  readonly sizes: Sizes;
  /** The budget buys no search, so this one proposal is all there will be. */
  readonly isRewrite: boolean;
  readonly tokensPerRun: number;
}

export interface EarlierProposal extends Pick<ProposalDecision, "cause" | "fate" | "detail"> {
  readonly edits: readonly Edit[];
}

/** The caps are hints to the model. The guards apply the ones that matter. */
const replyWithin = (categories: string[], paths: string[] | undefined, { edits, change }: Sizes) => {
  const aliases = z.array(z.string().meta({ maxLength: 4 })).meta({ maxItems: 8 });
  const text = z.string().meta({ maxLength: Math.min(change, MAX_HINT) });
  return z.object({
    layer: z.string().meta({ enum: categories }),
    cause: z.string().meta({ maxLength: MAX_CAUSE }),
    evidence: aliases,
    edits: z
      .array(
        Edit.extend({
          path: z.string().meta(paths ? { enum: paths } : {}),
          old: text,
          new: change > MAX_HINT ? z.string() : text,
        }),
      )
      .meta({ maxItems: edits }),
    flips: aliases,
    risks: aliases,
  });
};
type Reply = z.infer<ReturnType<typeof replyWithin>>;

export const MAX_CAUSE = 300;
const MAX_EARLIER = 12;
/** llama.cpp refuses a grammar that counts further. */
const MAX_HINT = 1000;

export const NO_COPYING = "Name no task and no test, and copy no prompt and no answer.";

export const EDITS_FIELD =
  "- edits: each has a path, old and new. Leave old empty to add new at the end of the file. Otherwise old is text that stands once in the file, and new takes its place.";

export function proposer({
  contract,
  texts,
  failingCalls,
  evidence,
  earlier,
  sizes,
  isRewrite,
  tokensPerRun,
}: ProposerInput): Question<Reply> {
  const { surfaces, profile, limits } = contract;
  const unfixable = profile.layers.filter(({ fixable }) => !fixable).map(({ name }) => name);
  const editable = editableIn(texts, surfaces);
  // Where no new file can be made, the reply's schema names the paths. A small model otherwise copies one from a diff.
  const fixed = ["AGENTS.md", FORM_FILE].filter((path) => mayEdit(path, texts, surfaces));
  const isClosed = fixed.length === surfaces.length;

  const prompt = `You improve the harness of a coding agent: the files that it is given with every task. ${describeAim(contract, tokensPerRun)} Your change will be judged on other tasks than those below, so fix the cause and not the example.

## The harness now

${describeTexts(texts, surfaces, sizes.harness)}

${failingCalls}## Failures

They are grouped by the layer that seems to be at fault. The labels come from simple rules and may be wrong.
${profile.layers.map(({ name, meaning }) => `- ${name}: ${meaning}`).join("\n")}

${evidence || "There are none."}
${earlier.length > 0 ? `\n${describeEarlier(earlier)}\n` : ""}
## Your proposal

${isRewrite ? "There will be no second proposal, so deal with every cause that you can see." : "Make one change, for one cause."} \
Use at most ${sizes.edits} edits, with at most ${sizes.change} characters of new text. Deleting text that misleads is a change too. \
${NO_COPYING}${
  unfixable.length > 0 ? ` If the fault lies in ${unfixable.join(" or ")}, give that layer and no edits.` : ""
}

${describeSurfaces(surfaces, limits.attempts)}

Reply with one JSON object:
- layer, cause: where the fault lies, and what it is, in one sentence.
- evidence: the failures that show it, such as "F1".
${EDITS_FIELD}
- flips: the failures that will now pass. risks: the tasks that may now fail, such as "P1".`;
  return {
    role: "proposer",
    prompt,
    schema: replyWithin(
      profile.layers.map(({ name }) => name),
      isClosed ? [...new Set([...fixed, ...editable.map(([path]) => path)])] : undefined,
      sizes,
    ),
  };
}

export const describeAim = ({ goal, checks }: Pick<EvolveContract, "goal" | "checks">, tokensPerRun: number): string =>
  goal === "better"
    ? `The aim is that it passes more tasks.${checks?.metric ? " A task passes only if its checks do too." : ""}`
    : `The aim is that it passes as many tasks and spends less. A run now takes about ${tokensPerRun} tokens.`;

const editableIn = (texts: Texts, surfaces: readonly Surface[]) =>
  [...texts].filter(([path]) => mayEdit(path, texts, surfaces));

/** The files that may be edited, in about `size` characters. */
export function describeTexts(texts: Texts, surfaces: readonly Surface[], size: number): string {
  const editable = editableIn(texts, surfaces);
  const share = Math.floor(size / Math.max(1, editable.length));
  const isWhole = total(editable.map(([, text]) => text.length)) <= size;
  return (
    editable.map(([path, text]) => `${path}:\n${fenced(isWhole ? text : excerpt(text, share))}`).join("\n\n") ||
    "It is empty."
  );
}

export const describeSurfaces = (surfaces: readonly Surface[], attempts: number, isEditedAsFiles = false): string =>
  `You may edit:\n${surfaces.map((surface) => `- ${describeSurface(surface, attempts, isEditedAsFiles)}`).join("\n")}`;

function describeSurface(surface: Surface, attempts: number, isEditedAsFiles: boolean): string {
  switch (surface) {
    case "instructions":
      return "AGENTS.md, the agent's instructions";
    case "skills":
      return "skills/NAME/SKILL.md, a procedure; it starts with front matter that gives its name and description";
    case "notes":
      return `notes/KIND/NAME.md, shown only where the knobs recall that kind (${NOTE_KINDS.join(", ")})`;
    case "layers":
      return LAYERS_GUIDE;
    case "program":
      return PROGRAM_GUIDE.replaceAll("\n", "\n  ");
    case "knobs":
      return `${FORM_FILE}${isEditedAsFiles ? ", a JSON object of these knobs" : "; leave old empty, and give as new a JSON object of the knobs to set"}:\n${describeForm(formWithin(attempts)).replaceAll(/^/gm, "  ")}`;
  }
}

export const describeEarlier = (earlier: readonly EarlierProposal[]): string =>
  `## Earlier proposals\n\n${earlier.slice(-MAX_EARLIER).map(describeProposal).join("\n")}`;

/** To say which words were a leak would tell the proposer what the hidden files hold. */
export const whyRejected = ({ fate, detail }: Pick<EarlierProposal, "fate" | "detail">): string =>
  fate === "leak" && detail?.code !== "copies-prompt" && detail?.code !== "unnamed-leak"
    ? "it named a task or a test, or copied an answer"
    : describeDetail(detail);

function describeProposal({ cause, edits, fate, detail }: EarlierProposal): string {
  if (fate === "leak") return `- rejected, as ${whyRejected({ fate, detail })}`;
  const cut = (text: string) => JSON.stringify(text.slice(0, 160));
  const changes = edits
    .slice(0, 3)
    .map(({ path, old, new: added }) => `${cut(path)} ${old ? `${cut(old)} to` : "adding"} ${cut(added)}`);
  return `- ${fate}${detail ? ` (${describeDetail(detail).slice(0, 160)})` : ""}: ${[cut(cause), ...changes].join("; ")}`;
}
