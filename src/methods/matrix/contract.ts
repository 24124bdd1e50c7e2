import * as z from "zod";
import { Contract } from "../../record/contract.js";
import { Test } from "../../record/design.js";
import { CELL_METHODS } from "../evolve/file.js";

const MatrixCell = z.object({
  name: z.string(),
  suite: z.string(),
  model: z.string(),
  method: z.enum(CELL_METHODS),
  seed: z.number(),
  simulated: z.boolean(),
});
export type MatrixCell = z.infer<typeof MatrixCell>;

export const MatrixContract = Contract.extend({
  method: z.literal("matrix"),
  /** Its alpha is shared among the cells' certifications, and again among the table's tests. */
  test: Test,
  /** Each is an evolution of its own, in cells/NAME. */
  cells: z.array(MatrixCell),
  runsPerCell: z.number(),
});
export type MatrixContract = z.infer<typeof MatrixContract>;
