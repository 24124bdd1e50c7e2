import { type Contract, modelLabel } from "./contract.js";
import { pairedRunAt } from "./pairs.js";

/** Which agent and model a run has, in an experiment whose two sides may differ in them. */

type Sides = Pick<Contract, "agent" | "model" | "sideB">;

/** The contract with this side's agent and model, and no other. */
export const contractOfSide = <C extends Sides>(contract: C, side: "a" | "b"): C =>
  contract.sideB ? { ...contract, ...(side === "b" && contract.sideB), sideB: undefined } : contract;

/** The contract as it holds for the run at this place. */
export const contractAt = <C extends Sides>(contract: C, place: string): C =>
  contractOfSide(contract, pairedRunAt(place)?.side ?? "a");

/**
 * The name under which a call's model must keep its identity. It is the role, so two sides that ask one server for one
 * model must also be served the same one. Side b's agent has a name of its own only where it asks for another model.
 */
export function pinnedAs(contract: Sides, place: string, role: string): string {
  const addressOf = ({ model }: Sides) => `${modelLabel(model)} ${model?.baseUrl}`;
  return role === "agent" && addressOf(contractAt(contract, place)) !== addressOf(contract) ? "agent of side b" : role;
}
