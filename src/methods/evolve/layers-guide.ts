/** How layers are written, for a proposer. */
export const LAYERS_GUIDE = `layers.js, a JavaScript module that runs between the agent and its tools. It can import nothing, is not async, and its variables last for one episode. It exports any of these, each once; one that returns nothing changes nothing:
  - h2({ text, call }, episode), for each action of the model. call is { name, input }, or null for a reply without one. Return { call } to make that call instead, or { block: "why" } to spend the turn and tell the model why. A blocked reply does not end the episode.
  - h3({ name, description, schema }, episode), once for each tool. Return its new description.
  - h4(episode), before each turn. Return a short hint for that turn, or { append: "text" } to add to the last tool result, or { call: { name, input } } to spend the turn on that call without asking the model.
  - h5(episode), once. Return { count: 2 } to put the best matching skills in the first message, which is the only way that skills reach an environment.
  episode is { task, tools, turn, turnsLeft, hasCustomer, history }, and history is a list of { turn, text, call, result, error, blocked }. task is the first message, and result is a text, which for a blocked step is "Blocked: why".`;
