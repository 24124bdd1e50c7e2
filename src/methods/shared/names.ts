import { basename } from "node:path";

/** The name of an experiment whose file gives it none. */
export const nameOfFile = (path: string): string => basename(path).replace(/\.json$/i, "");
