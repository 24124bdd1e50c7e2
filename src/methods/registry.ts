import type { MethodDefinition } from "./define.js";
import * as listed from "./list.js";

/** The registry that the kernel is given. */
export const METHODS: readonly MethodDefinition[] = Object.values(listed);
