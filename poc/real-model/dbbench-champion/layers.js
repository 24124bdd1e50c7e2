// General layers, for any environment. Copy this file into your own harness to change it.

const WARN_AT = 2;
const BLOCK_AFTER = 2;

/** Mends a call's name and arguments by the tools' schemas, and finds a call that was written as prose. */
function mendCall({ text, call }, { tools, history, hasCustomer }) {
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
function generalHints({ history, turnsLeft }) {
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

// Layers for work on one SQL table.

const tick = (name) => "`" + name.replace(/`/g, "``") + "`";
const sqlCall = (statement) => ({ name: "sql", input: { statement } });
const answerCall = (values) => ({ name: "answer", input: { values } });
const isWrite = (sql) => /^\s*(insert|update|delete|replace)\b/i.test(sql ?? "");
const sqlOf = (step) => step?.call?.input?.statement;
function rowsOf(step) {
  try {
    const found = JSON.parse(step.result.slice(0, step.result.lastIndexOf("]}") + 2));
    return found.rows && found;
  } catch {}
}

function stateOf({ task, tools, history }) {
  const found = /name of this table is (.+?), and the headers of this table are (.+)\./s.exec(task.split("\nEvery column")[0]);
  if (!found || !tools.some((tool) => tool.name === "sql")) return;
  const request = task.slice(0, found.index).replace(/The\s*$/, "").trim();
  const sample = rowsOf(history[0]);
  const ran = history.slice(1).filter((step) => sqlOf(step) && !step.error && !step.blocked);
  const orders = /^(please )?(insert|add|update|set|change|modify|alter|delete|remove)\b/i.test(request);
  const asks =
    /\?["'\s]*$|\b(what|how (many|much))\b/i.test(request) ||
    /^(please )?(wh(ich|o|om|ose|en|ere)|how|name|tell|list|give|show|find|count|say|get|identify|calculate|provide|(in|on|at|for) which|i (want|need) (the|to know)|is|are|was|were|did|does)\b/i.test(request);
  return {
    table: found[1],
    columns: sample?.columns ?? found[2].split(","),
    sample: sample?.rows ?? [],
    request,
    asks: asks && !orders,
    ran,
    changed: ran.some((step) => /Rows changed: [1-9]/.test(step.result)),
    values: ran.map(rowsOf).filter(Boolean).pop()?.rows.flat().filter((value) => value !== null),
  };
}

/** SQL that was written as prose, or in a call with words around it. */
function sqlIn(text) {
  const json = /"statement"\s*:\s*("(?:\\.|[^"\\])*")/.exec(text);
  if (json) return looseJson(json[1].replace(/\\'/g, "'"));
  const fenced = /```(?:sql\w*)?\s*((?:select|insert|update|delete)\b[^]*?)```/i.exec(text);
  const bare = /^\s*((?:SELECT\b.*\sFROM|INSERT INTO|UPDATE\b.*\sSET|DELETE FROM)\b.*(?:\n[ \t]*(?:WHERE|VALUES|AND|ORDER|GROUP|LIMIT)\b.*)*)/m.exec(text);
  return (fenced ?? bare)?.[1].trim();
}

/** Spells and quotes names as the table has them, and compares numbers as numbers. */
function mendSql(sql, { table, columns, sample }) {
  const names = [table, ...columns].filter(Boolean).sort((a, b) => b.length - a.length);
  const strings = [];
  let out = "";
  for (let rest = sql.trim(); rest; ) {
    const atTable = /\b(from|into|update|join)\s*$/i.test(out);
    const inList = /^insert\s+into\s+`[^`]+`\s*\((\s*`[^`]+`\s*,)*\s*$/i.test(out);
    const atName = /(^|[(,.]|\b(select|where|and|or|set|by|distinct|having|when))\s*$/i.test(out);
    const pool = atTable ? [table] : names.filter((name) => columns.includes(name));
    const quoted = /^(?:'(?:''|\\'(?=\w)|'(?<=\w')(?=\w)|[^'])*'|"(?:""|[^"])*"|`[^`]*`|\[[^\]]*\])/.exec(rest)?.[0];
    let token = quoted ?? /^(?:[\p{L}\p{N}_]+|[^])/u.exec(rest)[0];
    let name;
    if (quoted) {
      const isLeft = atName && /^\s*([=<>!]|like\b)/i.test(rest.slice(token.length));
      if (atTable || inList || isLeft || token[0] === "`" || (token[0] !== "'" && atName && !/\bvalues\b/i.test(out)))
        name = alike(token.slice(1, -1), pool);
    } else if (out && /\S/.test(token)) {
      for (const each of pool) {
        if (/^[\d.]+$/.test(each) && !inList) continue;
        const exact = each.replace(/[.*+?^${}()|[\]\\/]/g, "\\$&");
        const loose = each.match(/[\p{L}\p{N}]+/gu)?.join("[ _]*");
        const isLoose = loose && /^\p{L}/u.test(each) && (atName || atTable);
        const hit = new RegExp(`^(?:${exact}${isLoose ? "|" + loose : ""})(?![\\p{L}\\p{N}_]${atTable ? "" : "|\\("})`, "iu").exec(rest);
        if (hit && (atName || atTable || /\p{L}.*\W/u.test(each))) {
          [token, name] = [hit[0], each];
          break;
        }
      }
    }
    out += name ? tick(name) : token[0] === "'" && quoted ? `\0${strings.push(token.slice(1, -1)) - 1}\0` : token;
    rest = rest.slice(token.length);
  }
  const number = (column) => `CAST(REPLACE(${column}, ',', '') AS NUMERIC)`;
  const isNumber = (value) => /^-?\d[\d,]*(\.\d+)?$/.test(value);
  const isNumeric = (column) => sample.length > 0 && sample.every((row) => isNumber(row[columns.indexOf(column.slice(1, -1))]));
  out = out
    .replace(/(`[^`]+`)\s*([<>]=?)\s*(?:\0(\d+)\0|(-?\d[\d.]*))/g, (whole, column, sign, index, bare) => {
      const value = bare ?? strings[index];
      return isNumber(value) ? `${number(column)} ${sign} ${value.replace(/,/g, "")}` : whole;
    })
    .replace(/(\b(?:min|max|sum|avg)\(\s*|\border by\s+)(`[^`]+`)/gi, (whole, before, column) => (isNumeric(column) ? before + number(column) : whole))
    .replace(/\bwhere\b[^]*/i, (where) => where.replace(/`\s*=\s*\0\d+\0(?!\s*collate)/gi, "$& COLLATE NOCASE"));
  return out.replace(/\0(\d+)\0/g, (_, index) => `'${strings[index].replace(/''|\\?'/g, "''")}'`);
}

export function h2(action, episode) {
  const state = stateOf(episode);
  const general = mendCall(action, episode);
  if (!state || general?.block) return general;
  const { asks, changed, values, ran } = state;
  const written = sqlIn(action.text ?? "");
  const call = general?.call ?? action.call ?? (written && !changed && !(asks && values?.length) ? sqlCall(written) : null);

  if (call?.name === "sql" && typeof call.input?.statement === "string") {
    const statement = mendSql(call.input.statement, state);
    if (/^(create|alter|drop)\b/i.test(statement)) return { block: "the table exists and its columns must stay as they are." };
    if (ran.some((step) => sqlOf(step) === statement)) {
      if (changed) return { call: answerCall([]) };
      if (asks && values?.length) return { call: answerCall(values) };
    }
    return { call: sqlCall(statement) };
  }
  if (call && call.name !== "answer") return general;
  if (changed) return call ? { call: answerCall([]) } : undefined;
  const isEarly = asks ? ran.length === 0 : !episode.history.some((step) => step.blocked) || ran.length === 0;
  if (isEarly && episode.turnsLeft > 1) return { block: "the work is not done yet. Call the sql tool." };
  const given = [call?.input?.values ?? []].flat(Infinity).filter((value) => value !== null);
  if (given.length || values?.length) return { call: answerCall(given.length ? given : values) };
  if (!call && episode.turnsLeft > 1) return { block: "reply with a tool call." };
  return general;
}

export function h4(episode) {
  const state = stateOf(episode);
  if (!state) return generalHints(episode);
  const { table, columns, request, asks, changed, values } = state;
  const { history } = episode;
  const name = tick(table);
  if (history.length === 0) return { call: sqlCall(`SELECT * FROM ${name} LIMIT 4`) };
  if (changed) return 'The table is changed. Call answer with {"values": []}.';

  const last = history[history.length - 1];
  const hints = [];
  if (history.length === 1) hints.push("Those are only sample rows, to show how values are written.");
  else if (last.error || last.blocked) hints.push(`Write a new, simple statement. The columns are ${columns.map(tick).join(", ")}.`);
  else if (isWrite(sqlOf(last))) hints.push("No row matched. Use fewer conditions, or INSERT if the row is new.");
  else if (asks && values?.length)
    return rowsOf(last)?.columns.length > 1
      ? `Question: ${request}\nCall answer with only the value(s) asked for, copied from this result.`
      : `Call answer with the result of your query: ${JSON.stringify({ values: values.slice(0, 40) })}`;
  else if (asks) hints.push("No row matched. Check each column against the sample rows, and try LIKE '%word%'.");

  if (asks)
    hints.push(`Question: ${request}\nCall sql with one SELECT on ${name}. Select only what is asked for, using only the conditions in the question.`);
  else {
    const insert = `INSERT INTO ${name} (${columns.map(tick).join(", ")}) VALUES (...)`;
    const update = `UPDATE ${name} SET column = 'new value', ... WHERE column = 'value that names the row'`;
    const how = /^(please )?(update|set|change|modify|alter)\b/i.test(request)
      ? `${update}. Set every value that is given, and add no other conditions.`
      : /^(please )?(delete|remove)\b/i.test(request)
        ? "a DELETE or an UPDATE."
        : /\b(update|set|change|modify|corrected|changed)\b/i.test(request) && !/^(insert|add)/i.test(request)
          ? `${update}, or for a new row ${insert}`
          : `${insert} to record this as a new row. (UPDATE only if it corrects an existing row.)`;
    hints.push(`Request: ${request}\nCall sql with ${how} Write values as quoted text, in the style of the sample rows.`);
  }
  return hints.join("\n");
}
