// Layers written for the stockroom, from a small model's failures on the first two of its sixteen items.

const lookedUp = (history) => history.findLast(({ call, error }) => call?.name === "find_item" && !error);

export function h2({ call }, { task, history }) {
  if (!call || call.name === "find_item" || typeof call.input === "string") return;
  // The model makes up a sku, and does not look it up when it is told to.
  const name = /(?:\d+|many|the) ([a-z]+s)\b/.exec(task)?.[1];
  if (name && !lookedUp(history)) return { call: { name: "find_item", input: { name } } };
  const isDone = history.some((step) => !step.error && step.call?.name === call.name);
  if (isDone) return { block: "that is done already. Reply in words, with no call." };
  const { shelf } = call.input;
  return {
    call: { ...call, input: { ...call.input, ...(typeof shelf === "string" && { shelf: shelf.toUpperCase() }) } },
  };
}

export function h3({ name, description }) {
  if (name === "find_item") return `${description} Always call this first.`;
  if (name === "retire_item") return `${description} Its count must be 0.`;
}

export function h4({ task, history }) {
  const last = history.at(-1);
  if (!last?.call || last.error) return;
  if (last.call.name === "find_item") return `The task: ${task} If it is a question, answer it in words now.`;
  return `The task: ${task} If that is done, reply in words, with no call.`;
}

export const h5 = () => ({ count: 1 });
