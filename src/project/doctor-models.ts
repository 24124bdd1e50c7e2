import { byPreference, listModels } from "../models/model-list.js";
import { modelName } from "../models/providers.js";
import type { Model } from "../record/contract.js";

/**
 * What the provider's own list says of a model. An alias, or any name at a local server, may work and not be listed, so
 * `ifItFails` is for after a call has failed.
 */
export async function checkListing(model: Model): Promise<{ gone?: string; ifItFails?: string; note?: string }> {
  if (model.provider === "sim" || model.direct) return {};
  const found = await listModels(model);
  if ("problem" in found) return {};
  const others = (await byPreference(model.provider, found.models))
    .filter(({ name }) => name !== model.name)
    .slice(0, 5)
    .map(({ name }) => `${model.provider}/${name}`);
  const instead = others.length > 0 ? ` Set "model" to one that it serves, such as ${others.join(", ")}.` : "";
  const own = found.models.find(({ name }) => name === model.name || name === `${model.name}:latest`);
  if (!own)
    return { ifItFails: `The provider does not list ${modelName(model)}, so it is gone or misspelt.${instead}` };
  const when = own.shutdown ? ` on ${own.shutdown}` : "";
  if (own.isGone) return { gone: `${modelName(model)} is gone: the provider shut it down${when}.${instead}` };
  return own.isDeprecated ? { note: `The provider will shut it down${when}.${instead}` } : {};
}
