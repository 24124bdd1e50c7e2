import * as z from "zod";
import { LAYERS } from "../../harness/layers.js";
import { defineReasons, quoting, withFacts } from "../../record/reasons.js";

/** The reasons for a proposal's outcome. The proposer is shown these too. */
export const PROPOSAL_REASONS = defineReasons({
  // The proposer's reply
  "bad-reply": quoting(),
  "unknown-parent": "its parent is no candidate",
  "no-edit": "it makes no edit, and blames a layer that can be fixed",
  // The guards
  "guard-threw": quoting(),
  "not-editable": quoting((path) => `${path} may not be edited`),
  "too-many-edits": withFacts({ edits: z.number() }, ({ edits }) => `it makes ${edits} edits`),
  "too-much-text": withFacts({ characters: z.number() }, ({ characters }) => `it writes ${characters} characters`),
  "harness-too-large": withFacts(
    { characters: z.number() },
    ({ characters }) => `the harness would grow past ${characters} characters`,
  ),
  "bad-edit": quoting(),
  tried: "this harness has been tried",
  leak: quoting(),
  "unnamed-leak": "it names a task or a test, or repeats eight words in a row from a hidden file or a reference",
  "copies-prompt": "it copies a task's prompt",
  // Replaying its layers on recorded episodes
  "layers-failed": quoting(),
  "other-layer": withFacts(
    { text: z.string(), changed: z.enum(LAYERS) },
    ({ text, changed }) => `it names ${text}, and changes what ${changed} does`,
  ),
  "no-effect": "it would have changed none of the failed episodes",
  // Its runs
  unraced: "without a race, which the budget could not buy",
  "fell-behind": "it fell behind",
  "not-ahead": "it did not pull ahead",
  "not-cheaper": "it was not cheaper",
  "too-costly": withFacts({ ratio: z.number() }, ({ ratio }) => `its runs cost ${ratio.toFixed(1)} times the seed's`),
  "greens-too-costly": withFacts(
    { ratio: z.number() },
    ({ ratio }) => `a green costs it ${ratio.toFixed(1)} times what one costs the seed`,
  ),
  "too-slow": "its runs take too long",
  "lost-screen": "at the screen",
  "no-more-greens": "it won no more of the pool",
  "best-on": withFacts({ tags: z.array(z.string()) }, ({ tags }) => `the best on ${tags.join(", ")}`),
  "best-on-nothing": "it is the best on nothing",
});
type ProposalReason = z.infer<typeof PROPOSAL_REASONS.schema>;

export const describeDetail = (detail: ProposalReason | null): string =>
  detail ? PROPOSAL_REASONS.describe(detail) : "";
