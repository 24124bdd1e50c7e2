import type { BuiltIn, EnvironmentContext } from "./built-in.js";

const BY_NAME = {
  airline: async () => (await import("./airline.js")).airline,
  retail: async () => (await import("./retail.js")).retail,
  database: async () => (await import("./database.js")).database,
  shell: async () => (await import("./shell.js")).shell,
  research: async () => (await import("./research.js")).research,
  stockroom: async () => (await import("./stockroom.js")).stockroom,
};

export type BuiltInName = keyof typeof BY_NAME;
export const BUILT_IN_NAMES = Object.keys(BY_NAME) as BuiltInName[];

export const openBuiltIn = async (name: BuiltInName, context: EnvironmentContext): Promise<BuiltIn> =>
  (await BY_NAME[name]())(context);
