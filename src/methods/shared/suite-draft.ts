import { basename } from "node:path";
import type { AgentDefinition } from "../../agents/definition.js";
import type { ExperimentDraft } from "../../experiment/draft.js";
import { freeze } from "../../experiment/freeze.js";
import type { Arguments } from "../../settings/arguments.js";
import { locateSuite, readSuite } from "../../tasks/suite.js";
import { sliceFrom, suiteSettingsFrom } from "./settings.js";

/** The draft of a method that runs one harness on a suite, from the command line's settings and the method's own terms. */
export function draftOnSuite<Terms extends { method: string }>(
  argv: Arguments,
  suite: string,
  agent: AgentDefinition,
  terms: Terms,
): ExperimentDraft {
  const source = locateSuite(suite);
  const name = `${terms.method}-${basename(source)}`;
  const settings = suiteSettingsFrom(argv);
  const slice = sliceFrom(argv);
  return {
    name,
    async build(context) {
      const tasks = readSuite(source, context.blobs, slice);
      const common = await freeze({ name, settings, agent, attempts: 1, source, tasks, usesRepository: true }, context);
      return { ...common, ...terms };
    },
  };
}
