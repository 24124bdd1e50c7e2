import { basename } from "node:path";
import type { ExperimentDraft } from "../../experiment/draft.js";
import { freeze } from "../../experiment/freeze.js";
import type { Settings } from "../../experiment/settings.js";
import type { Slice } from "../../tasks/slice.js";
import { locateSuite, readSuite } from "../../tasks/suite.js";
import type { CheckContract } from "./contract.js";

export function draftCheck(
  suite: string,
  slice: Slice,
  repeats: number,
  settings: Settings,
): ExperimentDraft<CheckContract> {
  const source = locateSuite(suite);
  const name = `check-${basename(source)}`;
  return {
    name,
    async build(context) {
      const common = await freeze(
        { name, settings, agent: null, attempts: 1, source, tasks: readSuite(source, context.blobs, slice) },
        context,
      );
      return { method: "check", ...common, repeats };
    },
  };
}
