import * as z from "zod";
import { Edit } from "../../harness/edits.js";
import { LAYER_NAMES, LAYERS } from "../../harness/layers.js";
import type { Lab } from "../../lab/lab.js";
import type { Answer } from "../../lab/questions.js";
import type { EvolveContract, Pooling } from "./contract.js";
import {
  describeEarlier,
  describeSurfaces,
  type EarlierProposal,
  EDITS_FIELD,
  MAX_CAUSE,
  NO_COPYING,
} from "./proposer.js";

/**
 * What the proposer is given in a screen or frontier search. Before it proposes, it may ask to read items from the
 * index.
 */

export interface PoolProposerInput {
  readonly contract: EvolveContract;
  readonly pooling: Pooling;
  /** The harness and the index of what can be read, in sections. */
  readonly shown: string;
  readonly earlier: readonly EarlierProposal[];
  /** A text of about `size` characters, or undefined for a name that means nothing. */
  read(name: string, size: number): string | undefined;
}

const replyWithin = ({ contract, pooling }: PoolProposerInput, mayRead: boolean) =>
  z.object({
    read: z.array(z.string().meta({ maxLength: 12 })).meta({ maxItems: mayRead ? pooling.reads : 0 }),
    parent: z.string().meta({ maxLength: 6 }).optional(),
    layer: z.string().meta(pooling.selector === "screen" ? { enum: [...LAYERS] } : { maxLength: 40 }),
    hypothesis: z.string().meta({ maxLength: MAX_CAUSE }),
    edits: z.array(Edit).meta({ maxItems: contract.sizes.edits }),
  });
type Reply = z.infer<ReturnType<typeof replyWithin>>;

export async function askPoolProposer(lab: Lab, input: PoolProposerInput): Promise<Answer<Reply> & { read: string[] }> {
  const { contract, pooling } = input;
  const size = Math.floor(contract.sizes.evidence / pooling.reads);
  const read = new Map<string, string>();
  for (let lookup = 0; ; lookup++) {
    const mayRead = lookup < pooling.lookups;
    const prompt = promptOf(
      input,
      [...read].map(([name, text]) => `### ${name}\n\n${text}`),
      mayRead,
    );
    const answer = await lab
      .at(...(lookup > 0 ? ["read", lookup] : []))
      .askRole({ role: "proposer", prompt, schema: replyWithin(input, mayRead) });
    const wanted =
      answer.ok && mayRead && answer.value.edits.length === 0 ? answer.value.read.slice(0, pooling.reads) : [];
    if (wanted.length === 0) return { ...answer, read: [...read.keys()] };
    for (const name of wanted.map((each) => each.trim().toUpperCase().slice(0, 20)))
      read.set(name, input.read(name, size) ?? "There is nothing of that name.");
  }
}

function promptOf(
  { contract, pooling, shown, earlier }: PoolProposerInput,
  read: readonly string[],
  mayRead: boolean,
): string {
  const { surfaces, sizes, limits } = contract;
  const isScreen = pooling.selector === "screen";
  const sections = [
    `You improve the harness around an agent whose model cannot be changed. The aim is that it passes more tasks. Your \
change will be judged on other tasks than those below, so fix the cause and not the example.`,
    shown,
    read.length > 0 && `## What you asked to read\n\n${read.join("\n\n")}`,
    earlier.length > 0 && describeEarlier(earlier),
    `## Your proposal

${isScreen ? "Make one change, to one layer." : "Change whatever you think best."} Use at most ${sizes.edits} edits, with at \
most ${sizes.change} characters of new text. ${NO_COPYING}

${describeSurfaces(surfaces, limits.attempts)}

Reply with one JSON object:
- read: ${mayRead ? `up to ${pooling.reads} names from above, such as ${isScreen ? '"F1"' : '"C0" or "C0/T1"'}, to see them in full first. Give no edits then.` : "empty, as you can read no more."}
${
  isScreen
    ? `- layer: the one that you change: ${LAYERS.map((layer) => `${layer} (${LAYER_NAMES[layer]})`).join(", ")}.`
    : '- parent: the candidate that your edits apply to, such as "C0".\n- layer: the part that you change, in a word.'
}
- hypothesis: what goes wrong, and why this mends it, in one sentence.
${EDITS_FIELD}`,
  ];
  return sections.filter(Boolean).join("\n\n");
}
