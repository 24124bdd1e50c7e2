import type { LiveOptions } from "../experiment/experiment.js";
import { readProject } from "../experiment/project-file.js";
import { InputError } from "../input/error.js";
import { headersOf, readHeaders, supplyHeaders } from "../models/headers.js";
import { ModelSettings, resolveModel } from "../models/settings.js";
import { childrenOf, modelsOf } from "../record/contract.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";

/** A spine holds no header's value, so to go on they are taken from ralph.json and from --header. */
export function headersFrom(argv: Arguments): Pick<LiveOptions, "beforeResume"> {
  const given = readHeaders(flagsOf(ModelSettings.pick({ header: true }), argv).header ?? []);
  let hasCells = false;
  return {
    async beforeResume(contract) {
      hasCells ||= childrenOf(contract).length > 0;
      const models = modelsOf(contract).filter(({ headers }) => headers);
      const stray = given.find(({ name }) => !models.some(({ headers }) => headers?.includes(name)));
      if (stray && !hasCells)
        throw new InputError(`--header: this experiment sends no "${stray.name}". To add one, start a new experiment.`);
      if (models.length > 0) await supplyProjectHeaders();
      for (const model of models) supplyHeaders(model, given);
      // Side b has headers only where it shares side a's server, and ralph.json names them for side a's model alone.
      const ofB = contract.sideB?.model;
      if (ofB?.headers && contract.model)
        supplyHeaders(
          ofB,
          Object.entries(headersOf(contract.model)).map(([name, value]) => ({ name, value })),
        );
    },
  };
}

/** Resolves each model in ralph.json. As a side effect, that registers its headers for that address and model name. */
async function supplyProjectHeaders(): Promise<void> {
  const { config } = readProject();
  const roles: ModelSettings[] = Object.values(config.roles ?? {});
  for (const { model = config.model, ...own } of [config, ...roles])
    if (model) await resolveModel({ ...(model === config.model && config), ...own, model });
}
