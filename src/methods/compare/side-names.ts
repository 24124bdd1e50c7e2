import { type Contract, modelLabel } from "../../record/contract.js";

type Side = Pick<Contract, "agent" | "model"> & { readonly harness: string };

const TRAITS: readonly ((side: Side) => string)[] = [
  ({ harness }) => harness,
  ({ agent }) => agent?.command ?? agent?.name ?? "no agent",
  ({ model }) => modelLabel(model) ?? "no model",
  ({ model }) => `${model?.reasoningEffort ?? "default"} effort`,
  ({ model }) => `temperature ${model?.temperature ?? "unset"}`,
];

/** These often follow from the model, so they name the sides only where nothing else does. */
const DETAILS: typeof TRAITS = [
  ({ model }) => (model?.direct ? "direct" : (model?.baseUrl ?? "")),
  ({ model }) => `the API ${model?.wire}`,
  ({ model }) => `${model?.maxOutputTokens} tokens a reply`,
];

/** Each side's name is what it does not share with the other. Undefined where they share everything. */
export function sideNames(a: Side, b: Side): { a: string; b: string } | undefined {
  const differing = [TRAITS, DETAILS]
    .map((traits) => traits.filter((trait) => trait(a) !== trait(b)))
    .find((traits) => traits.length > 0);
  const nameOf = (side: Side) => differing?.map((trait) => trait(side)).join(", ") ?? "";
  return differing && { a: nameOf(a), b: nameOf(b) };
}

/** What a side's JSON says of its agent and model. */
export const sideFacts = ({ agent, model }: Pick<Contract, "agent" | "model">) => ({
  agent: agent?.command ?? agent?.name ?? null,
  model: modelLabel(model),
  reasoningEffort: model?.reasoningEffort ?? null,
});
