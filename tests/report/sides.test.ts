import t from "tap";
import { quickTask, turnOf } from "../support/episodes.js";
import { calling, chat, code, provider } from "../support/provider.js";
import { FIXED, folder, needsSandbox, ralph, spine } from "../support/world.js";

const suite = folder(
  Object.assign({}, ...[...Array(6).keys()].map((n) => quickTask(`t${n}`, { "prompt.md": `Fix add, ${n}.` }))),
);

/** A comparison of the one-shot agent, on side A, with the agent that the flags name. */
async function compared(t, ...flags) {
  const edit = calling(["edit", { path: "add.js", new: FIXED }]);
  const server = await provider(t, (body) => (!body.tools ? code(FIXED) : turnOf(body) === 0 ? edit : chat("Done.")));
  const args = ["compare", "--tasks", suite, "--trials", 1, "--agent", "oneshot", ...server.flags, ...flags, "--json"];
  const { json } = await ralph(args);
  t.equal(json.status, "complete", json.error);
  return json.dir;
}

t.test(
  "a transcript shows what a command printed, also where only side B's agent is one",
  needsSandbox(),
  async (t) => {
    const dir = await compared(t, "--agent-cmd-b", "echo I gave up");
    const { runs } = (await spine(["show", dir, "--json"])).json;
    const printedOn = async (side) => {
      const { place } = runs.find((run) => run.place.endsWith(side));
      const { scenes } = (await spine(["show", dir, "--run", place, "--json"])).json;
      return scenes.filter(({ title }) => title === "the agent printed").map(({ text }) => text.trim());
    };
    t.same([await printedOn("a"), await printedOn("b")], [[], ["I gave up"]]);
  },
);

t.test("a report says where the turns went, also where only side B's agent has tools", needsSandbox(), async (t) => {
  const dir = await compared(t, "--agent-b", "tools");
  const { activity } = (await spine(["report", dir, "--json"])).json;
  const { runs, turns } = activity.groups.at(-1);
  t.same(
    turns.find(({ kind }) => kind === "editing"),
    { kind: "editing", turns: runs },
  );
});
