import { realpathSync } from "node:fs";
import { basename, resolve } from "node:path";
import { isWithin } from "../../../shell/toolchains.js";
import type { ExperimentDraft } from "../../experiment/draft.js";
import { freeze } from "../../experiment/freeze.js";
import type { Settings } from "../../experiment/settings.js";
import { InputError } from "../../input/error.js";
import { bundled, isFolder } from "../../input/files.js";
import { issueSourceOf } from "../../tasks/mining/issues.js";
import type { Slice } from "../../tasks/slice.js";
import { locateSuite, readSuite, suiteRoot } from "../../tasks/suite.js";
import type { RewriteContract } from "./contract.js";
import type { RewriteFlags } from "./flags.js";

export function draftRewrite(
  { suite, issues, repo, withModel }: RewriteFlags,
  slice: Slice,
  settings: Settings,
): ExperimentDraft<RewriteContract> {
  const source = locateSuite(suite);
  if (isWithin(realpathSync(bundled("tasks")), realpathSync(source)))
    throw new InputError(`${suite}: it is a bundled suite, and this command changes a suite in place. Copy it first.`);
  if (!isFolder(repo)) throw new InputError(`--repo: expected the folder of a git repository, but got ${repo}.`);
  const name = `rewrite-${basename(source)}`;
  return {
    name,
    async build(context) {
      // Nothing is run, so a task keeps none of what it would be run with.
      const tasks = [...readSuite(source, context.blobs, slice, true)].map((task) => ({
        ...task,
        settings: { tags: task.settings.tags },
      }));
      const common = await freeze(
        {
          name,
          settings: { ...settings, checks: undefined },
          agent: null,
          attempts: 1,
          roles: withModel ? ["writer"] : [],
          source,
          tasks,
        },
        context,
      );
      return {
        method: "rewrite",
        ...common,
        suite: suiteRoot(source),
        issues: issues === undefined ? undefined : await issueSourceOf(issues, resolve(repo), context.blobs),
      };
    },
  };
}
