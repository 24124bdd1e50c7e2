import { existsSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { GUEST_LIMITS, openGuest } from "../../src/agents/guest.js";
import { Layering } from "../../src/agents/layers.js";
import { layered, played, quickTask, stockroom } from "../support/episodes.js";
import { calling, chat, provider, textOf } from "../support/provider.js";
import { dataIn, FIXED, folder, ROOT, ralph, read, spine } from "../support/world.js";

const ADD = stockroom("add-s410");
const RIGHT = { sku: "S410", quantity: 2 };
const acted = (dir) => dataIn(dir, "layer.acted").map(({ layer, action, turn }) => `${turn} ${layer} ${action}`);

const ALL_FOUR = `
let seen = 0;
export function h2({ text, call }) {
  if (!call && text.startsWith("CALL")) return { call: { name: "add_stock", input: { sku: "S410", quantity: 1 } } };
  if (call?.name === "retire_item") return { block: "never retire" };
  if (call?.input.quantity === "1") return { call: { ...call, input: { ...call.input, quantity: 1 } } };
}
export function h3(tool) {
  tool.schema.required = [];
  tool.name = "renamed";
  return tool.description.startsWith("Add") ? "BETTER" : undefined;
}
export const h4 = ({ turnsLeft, history }) => ++seen === 2 && \`HINT \${turnsLeft} \${history[0].result}\`;
export const h5 = () => ({ count: 1 });
`;
const SKILLS = {
  "skills/adding/SKILL.md": "---\nname: adding\ndescription: x\n---\nADDING: how to add anchors to the stock",
  "skills/other/SKILL.md": "OTHER: on the weather",
};
const REPLIES = [
  calling(["retire_item", { sku: "S410" }]),
  calling(["add_stock", { sku: "S410", quantity: "1" }]),
  chat("CALL it"),
];

t.test("each layer acts in its own place, on fresh state in every episode, and every act is an event", async (t) => {
  const { outcomes, bodies, json } = await played(
    t,
    ADD,
    REPLIES,
    "--harness",
    layered(ALL_FOUR, SKILLS),
    "--trials",
    2,
    "--jobs",
    1,
  );
  t.same(outcomes, ["green", "green"]);
  const once = ["0 h3 described", "0 h5 retrieved", "1 h2 blocked", "2 h4 hinted", "2 h2 repaired", "3 h2 recovered"];
  t.same(acted(json.dir), [...once, ...once]);

  const { description, parameters } = bodies[0].tools.find((tool) => tool.function.name === "add_stock").function;
  t.same(
    [description, parameters.required],
    ["BETTER", ["sku", "quantity"]],
    "h3 changes a description and nothing else",
  );
  t.match(bodies[0].messages[1].content, /^Add 2 anchors.*\nADDING/s);
  t.notMatch(textOf(bodies[0]), /OTHER|name: adding/);
  t.same(
    bodies.slice(0, 3).map(({ messages }) => /HINT.*/.exec(messages.at(-1).content)?.[0]),
    [undefined, "HINT 5 Blocked: never retire", undefined],
  );
  t.same(bodies[2].messages.slice(0, bodies[1].messages.length), bodies[1].messages, "and the hint stays");
  t.same(
    dataIn(json.dir, "tool.used")
      .slice(0, 2)
      .map(({ tool }) => tool),
    ["add_stock", "add_stock"],
    "a blocked call is not made",
  );
  t.match(
    (await spine(["show", json.dir, "--run", "eval/add-s410/0"])).stdout,
    /h2 blocked\n +retire_item.*never retire/,
  );
});

t.test("a layer can be switched off, in harness.json or by a flag, and a block spends its turn", async (t) => {
  const harness = layered(ALL_FOUR, { ...SKILLS, "harness.json": { layersOff: ["h5"] } });
  const { outcomes, json, bodies } = await played(
    t,
    ADD,
    REPLIES,
    "--harness",
    harness,
    "--layers-off",
    "h3,h4",
    "--turns",
    3,
  );
  t.same([outcomes, bodies.length], [["red"], 3]);
  t.same(acted(json.dir), ["1 h2 blocked", "2 h2 repaired", "3 h2 recovered"]);
  t.notMatch(textOf(bodies[0]), "ADDING");
});

t.test("guest code is stopped by its steps and its memory, however slow the machine is", async (t) => {
  for (const [source, reason] of [
    ["for (;;) { try { for (;;); } catch {} }", /past 10000000 steps/],
    ["const kept = []; for (;;) kept.push(new ArrayBuffer(1e6));", /64 MB/],
    ["const kept = []; for (;;) kept.push({ kept, text: 'x'.repeat(999) + kept.length });", /64 MB/],
  ])
    await t.rejects(openGuest("guest.js", source, "() => () => {}", { ...GUEST_LIMITS, seconds: 300 }), reason);
});

t.test("a layer that runs away, or reaches out, fails its run, and the experiment goes on", async (t) => {
  const outside = join(folder(), "written");
  const listener = await provider(t, () => "heard");
  const ways = [
    ["for (;;);", /steps|over 2 s/],
    ["new ArrayBuffer(1e8);", /64 MB/],
    ["const deeper = () => deeper() + 1; deeper();", /stack/],
    ["Array.prototype.indexOf.call({ length: 2 ** 50 }, 1);", /over 2 s|steps/],
    [`require("node:fs").writeFileSync("${outside}", "");`, /'require' is not defined/],
    [`h4.constructor("return process")().exit(9);`, /'process' is not defined/],
    [`fetch("${listener.url}", { method: "POST", body: "{}" });`, /'fetch' is not defined/],
    [`return import("node:fs");`, /must not be async/],
    ["return { turns: 1000, reward: 1 };", /not valid/],
    ["let deep = {}; for (let n = 0; n < 500; n++) deep = { deep }; return deep;", /nested too deeply/],
    ["return 'x'.repeat(2e6);", /over 1000000 characters/],
  ];
  const task = (number) => ({
    [`t${number + 10}/task.json`]: read(ADD, "task.json"),
    [`t${number + 10}/hidden/gold.json`]: read(ADD, "hidden/gold.json"),
    [`t${number + 10}/prompt.md`]: `${number}`,
  });
  // One for each way, and one that is left in peace.
  const suite = folder(Object.assign(...[...ways, "none"].map((_, index) => task(index + 1))));
  // They strike only once the work is right, which must not save the run.
  const source = `export function h4({ task, turn }) { if (turn < 2) return; ${ways.map(([code], index) => `if (task === "${index + 1}") { ${code} }`).join("\n")} }`;
  const { code, json, outcomes } = await played(
    t,
    suite,
    [calling(["add_stock", RIGHT])],
    "--harness",
    layered(source),
  );
  t.same([code, json.total, outcomes], [0, ways.length + 1, [...ways.map(() => "invalid-harness"), "green"]]);
  for (const [index, [, reason]] of ways.entries()) t.match(json.runs[index].reason, reason);
  t.same([existsSync(outside), listener.requests.length], [false, 0]);
  t.equal(acted(json.dir).filter((act) => act === "2 h4 failed").length, ways.length);
  t.equal((await spine(["audit", json.dir])).code, 0);

  const importing = await played(
    t,
    ADD,
    [],
    "--harness",
    layered('import fs from "node:fs"; export const h4 = () => fs;'),
  );
  t.match([importing.json.runs[0].reason, importing.bodies.length], [/may import nothing/, 0]);
});

t.test("layers that can have no effect are refused before anything is spent", async (t) => {
  for (const [source, flags, message] of [
    ["export function h2( {", [], /SyntaxError.*line 1/],
    ["module.exports = { h2() {} };", [], /Write it as a module/],
    ["export function H2() {}", [], /exports no layer/],
    ["export function h2() {}", ["--agent", "oneshot"], /Only --agent tools/],
    ["export function h2() {}", ["--layers-off", "h6"], /--layers-off/],
  ]) {
    const { code, json } = await ralph([
      "eval",
      "house-rules",
      "--model",
      "sim",
      "--harness",
      layered(source),
      "--json",
      ...flags,
    ]);
    t.match([code, json.error], [2, message]);
  }
});

t.test("the same layers wrap the tools of an ordinary workspace", async (t) => {
  const prose = chat(`I will now do this: edit(path="add.js", new=${JSON.stringify(FIXED)})`);
  const run = (...flags) => played(t, folder(quickTask("add")), [prose], ...flags);
  t.same((await run("--agent", "tools")).outcomes, ["red"]);
  const { outcomes, json } = await run("--harness", "starter-layers");
  t.same([outcomes, acted(json.dir)], [["green"], ["1 h2 recovered"]]);
});

t.test("a guest has no clock and no chance, so that a resume does the same", async (t) => {
  const hint = async () =>
    (
      await new Layering().load({
        source: "export const h4 = () => [Math.random(), Date.now(), +new Date(), +new Date(5)].join(' ')",
        off: [],
        skills: [],
      })
    ).beforeTurn(1).hint;
  t.match(await hint(), /^0\.\d+ 0 0 5$/);
  t.equal(await hint(), await hint());
});

t.test("the starter mends what can only have meant one thing, and leaves the rest", async (t) => {
  const properties = {
    n: { type: "integer" },
    id: { type: "string" },
    on: { type: "boolean" },
    tags: { type: "array", items: { type: "string" } },
    mode: { type: "string", enum: ["one_way"] },
  };
  const start = async (hasCustomer = false) => {
    const layers = await new Layering().load({
      source: read(ROOT, "poc/harnesses/starter-layers/layers.js"),
      off: [],
      skills: [],
    });
    layers.begin({
      task: "",
      tools: [{ name: "set_it", description: "", schema: { type: "object", properties } }],
      turns: 9,
      hasCustomer,
    });
    return layers;
  };
  const layers = await start();
  for (const [given, meant] of [
    [
      { n: "3", id: 7, on: "True", tags: "a", mode: "One Way" },
      { n: 3, id: "7", on: true, tags: ["a"], mode: "one_way" },
    ],
    [
      { N: 3, tags: '["a"]', id: null },
      { n: 3, tags: ["a"] },
    ],
    [{ arguments: { n: 3 } }, { n: 3 }],
    ["{'id': 'it\\'s: \"x\"', on: False,}", { id: `it's: "x"`, on: false }],
    [
      { n: "three", id: "007", N: 4 },
      { n: "three", id: "007", N: 4 },
    ],
  ])
    t.same(layers.realise(1, "", { name: "functions.SetIt", input: given }).call, { name: "set_it", input: meant });
  for (const text of [
    '<tool_call>[{"name": "set_it", "arguments": {"n": 1}}]</tool_call>',
    "```\nset_it(n=1)\n```",
    'So set_it({"n": "1"}).',
  ])
    t.same(layers.realise(1, text, null).call, { name: "set_it", input: { n: 1 } }, text);
  for (const text of [
    "I used set_it() twice.",
    "I will not call set_it(n=1) unless you confirm.",
    '{"name": "Ann"}',
    "{ unclosed",
    "",
  ])
    t.equal(layers.realise(1, text, null).call, null, text);
  t.equal((await start(true)).realise(1, "Shall I run set_it(n=1)?", null).call, null);

  const call = { name: "set_it", input: { n: 1 } };
  const step = (turn) => layers.saw({ turn, text: "", call, result: "Error: no", error: true, blocked: false });
  step(1);
  t.same([layers.beforeTurn(2).hint, layers.realise(2, "", call).block], [undefined, undefined]);
  step(2);
  t.match(
    [layers.beforeTurn(3).hint, layers.realise(3, "", call).block, layers.beforeTurn(8).hint],
    [/twice with the same result/, /failed twice/, /2 turns left/],
  );
});

t.test("h4 can add to a result, and can spend a turn on a call of its own with no model call", async (t) => {
  const source = `export const h2 = ({ call }) => call?.name === "find_item" && { block: "only the layer may" };
export function h4({ turn }) {
  if (turn === 1) return { append: "NO RESULT YET", call: { name: "find_item", input: { name: "anchors" } } };
  if (turn === 2) return { append: "USE THAT SKU", hint: "NOW ADD" };
}`;
  const { outcomes, bodies, json } = await played(
    t,
    ADD,
    [null, calling(["add_stock", RIGHT])],
    "--harness",
    layered(source),
  );
  t.same([outcomes, bodies.length], [["green"], 2]);
  t.match(bodies[0].messages.slice(2), [
    { role: "assistant", tool_calls: [{ function: { name: "find_item" } }] },
    { role: "tool", content: /^\{"sku":"S410".*\}\n\nUSE THAT SKU$/ },
    { role: "user", content: "NOW ADD" },
  ]);
  t.same(bodies[1].messages.slice(0, 5), bodies[0].messages);
  t.same(acted(json.dir), ["1 h4 called", "2 h4 appended", "2 h4 hinted"]);
  t.match((await spine(["replay", json.dir, "--reexecute", "--json"])).json, { equivalent: true, requests: 2 });
});

t.test("a layer's own calls keep to the turn limit and to the tools that are admitted", async (t) => {
  const source = 'export const h4 = () => ({ call: { name: "add_stock", input: { sku: "S410", quantity: 1 } } });';
  const endless = await played(t, ADD, [], "--harness", layered(source));
  t.same([endless.outcomes, endless.bodies, dataIn(endless.json.dir, "tool.used").length], [["red"], [], 6]);
  const locked = await played(
    t,
    ADD,
    [],
    "--harness",
    layered(source, { "harness.json": { tools: { add_stock: "locked" } } }),
    "--turns",
    1,
  );
  t.match((await spine(["show", locked.json.dir, "--run", "eval/add-s410/0"])).stdout, "this tool is locked");
});
