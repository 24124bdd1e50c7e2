// General layers, for any environment. Copy this file into your own harness to change it.

const WARN_AT = 2;
const BLOCK_AFTER = 2;

/** Mends a call's name and arguments by the tools' schemas, and finds a call that was written as prose. */
export function h2({ text, call }, { tools, history, hasCustomer }) {
  const asked = call ?? callIn(text, tools, hasCustomer);
  if (!asked) return;
  const tool = named(asked.name, tools);
  const input = typeof asked.input === "string" ? looseJson(asked.input) : asked.input;
  if (!tool || !isObject(input)) return;
  const mended = { name: tool.name, input: fitted(unwrapped(input, tool.schema), tool.schema) };

  const recent = history.slice(-BLOCK_AFTER);
  if (recent.length === BLOCK_AFTER && recent.every((step) => step.error && isSame(step.call, mended)))
    return { block: "this call has failed twice. Change it, or call another tool." };
  return { call: mended };
}

/** Says when the agent repeats itself, and when its turns are running out. */
export function h4({ history, turnsLeft }) {
  const [before, last] = history.slice(-2);
  const hints = [];
  if (last?.call && isSame(before.call, last.call) && before.result === last.result)
    hints.push(`You called ${last.call.name} twice with the same result. Take the next step instead.`);
  if (turnsLeft <= WARN_AT && history.length > 0)
    hints.push(`You have ${turnsLeft === 1 ? "one turn" : `${turnsLeft} turns`} left, so finish the task now.`);
  return hints.join(" ");
}

export function h5() {
  return { count: 2 };
}

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const isSame = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const plain = (name) =>
  String(name)
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
const alike = (name, names) => names.find((each) => each === name) ?? names.find((each) => plain(each) === plain(name));

const named = (name, tools) => {
  const found = alike(
    String(name).replace(/^(functions|tools)\./, ""),
    tools.map((tool) => tool.name),
  );
  return tools.find((tool) => tool.name === found);
};

/** JSON, or what models write in its place: single quotes, bare keys, Python's constants, a last comma. */
function looseJson(text) {
  const strict = text.replace(
    /"(?:\\.|[^"\\])*"|'((?:\\.|[^'\\])*)'|\b([A-Za-z_]\w*)\s*[:=]|\b(True|False|None)\b|,\s*(?=[}\]])/g,
    (whole, quoted, key, constant) => {
      if (quoted !== undefined) return `"${quoted.replace(/\\'/g, "'").replace(/(?<!\\)"/g, '\\"')}"`;
      if (key) return `"${key}":`;
      if (constant) return constant === "None" ? "null" : constant.toLowerCase();
      return whole.startsWith(",") ? "" : whole.replace(/\n/g, "\\n");
    },
  );
  try {
    return JSON.parse(strict);
  } catch {
    return undefined;
  }
}

/** The text from an opening bracket to the one that closes it. */
function bracketed(text, start) {
  let depth = 0;
  for (const { 0: token, index } of text.slice(start, start + 20_000).matchAll(/"(?:\\.|[^"\\])*"|[{([]|[})\]]/g)) {
    if ("{([".includes(token)) depth += 1;
    else if ("})]".includes(token) && --depth === 0) return text.slice(start, start + index + 1);
  }
  return "";
}

/** Words around a call that may take it back. */
const HEDGE = /\b(not|no|never|cannot|unless|if|whether|would|could|might|already|example)\b|n't\b|\?/i;

/** A JSON object that names a tool, or NAME(arguments). To a customer, the second may be no more than a mention. */
function callIn(text, tools, hasCustomer) {
  const isMeant = (written) => !HEDGE.test(text.replace(written, " "));
  for (const { index } of [...text.matchAll(/\{/g)].slice(0, 8)) {
    const written = bracketed(text, index);
    const found = looseJson(written);
    const name = found?.name ?? found?.tool;
    if (named(name, tools) && isMeant(written))
      return { name, input: found.arguments ?? found.parameters ?? found.input ?? {} };
  }
  for (const { 0: whole, 1: name, index } of [...text.matchAll(/\b([\w-]{1,64})\(/g)].slice(0, 8)) {
    if (!tools.some((tool) => tool.name === name) || (hasCustomer && text.slice(0, index).trim())) continue;
    const inner = bracketed(text, index + whole.length - 1)
      .slice(1, -1)
      .trim();
    const input = looseJson(inner.startsWith("{") ? inner : `{${inner}}`);
    if (input && isMeant(inner) && (inner || text.trim() === `${name}()`)) return { name, input };
  }
}

/** Arguments that were put inside one more object. */
function unwrapped(input, { properties = {} }) {
  const [key, other] = Object.keys(input);
  const isWrapper = !other && ["arguments", "parameters", "input"].includes(key) && !(key in properties);
  return isWrapper && isObject(input[key]) ? input[key] : input;
}

/** The value in the schema's type and spelling, where only one thing can have been meant. */
function fitted(value, schema) {
  const [only, other] = schema?.anyOf?.filter((each) => each.type !== "null") ?? [];
  if (only && !other && value !== null) return fitted(value, only);
  const { type, properties, required = [], items, enum: choices } = isObject(schema) ? schema : {};
  if (choices && typeof value === "string") return alike(value, choices) ?? value;
  if (type === "string") return typeof value === "number" ? String(value) : value;
  if (typeof value === "string" && type && !Array.isArray(type)) {
    const read = looseJson(value.trim());
    const kind = Array.isArray(read) ? "array" : typeof read;
    if (read !== null && kind === (type === "integer" ? "number" : type)) return fitted(read, schema);
  }
  if (type === "array" && value !== null)
    return (Array.isArray(value) ? value : [value]).map((each) => fitted(each, items));
  if (!properties || !isObject(value)) return value;
  const entries = Object.entries(value).map(([key, inner]) => {
    const meant = alike(key, Object.keys(properties)) ?? key;
    return [meant in value ? key : meant, fitted(inner, properties[meant])];
  });
  // A null for an argument that may be left out means to leave it out, unless its schema has a place for null.
  const isLeftOut = ([key, inner]) =>
    inner === null && !required.includes(key) && typeof properties[key]?.type === "string";
  return Object.fromEntries(entries.filter((entry) => !isLeftOut(entry)));
}
