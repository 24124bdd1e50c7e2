import t from "tap";
import { played, quickTask, stockroom } from "../support/episodes.js";
import { calling, posting, provider, textOf } from "../support/provider.js";
import { folder, needsSandbox, ralph, repository } from "../support/world.js";

const HARNESS = {
  "AGENTS.md": "Keep every change as small as it can be.\n",
  "nested/lib/AGENTS.md": "Only for this folder.\n",
  "skills/sums/SKILL.md": "---\nname: sums\ndescription: |\n  Adds numbers up\n---\nUse plus.\n",
};
const pathsIn = ({ json }) => json.unreached.map(({ path }) => path);

t.test(
  "instructions and skills reach each built-in agent, and doctor finds them in its requests",
  needsSandbox(),
  async (t) => {
    const suite = folder(quickTask("a"));
    const harness = folder(HARNESS);
    for (const agent of ["oneshot", "tools", "script"])
      t.same(pathsIn(await played(t, suite, [], "--agent", agent, "--harness", harness)), [], agent);

    const { flags } = await provider(t, (body) =>
      /doctor\.txt/.test(textOf(body)) && body.messages.length === 2
        ? calling(["edit", { path: "doctor.txt", new: "ok" }])
        : "Done.",
    );
    const checked = async (cwd, ...more) => {
      const { json } = await ralph(["doctor", "--judge", "true", "--json", ...more], { cwd });
      return json.checks.find(({ check }) => check === "harness");
    };
    t.match(await checked(repository(), ...flags, "--harness", harness), {
      status: "ok",
      text: "the requests hold AGENTS.md, skills/sums/SKILL.md",
    });
    t.match(await checked(repository({ "CLAUDE.md": "Be brief.\n" }), ...flags), {
      text: "hold AGENTS.md, a sample skill",
    });
    t.match(await checked(repository(), "--agent-cmd", "true"), { status: "ok", text: "not checked" });
  },
);

t.test("skills do not reach an environment without the layer that retrieves them", async (t) => {
  const args = (more) => [t, stockroom("take-s410"), [], "--harness", folder({ ...HARNESS, ...more })];
  t.same(pathsIn(await played(...args({}))), ["skills/sums/SKILL.md"]);
  t.same(pathsIn(await played(...args({ "layers.js": "export const h5 = () => [];" }))), []);
});

t.test("a command is held to what it sends, and to nothing if it sends nothing", needsSandbox(), async (t) => {
  const { flags } = await provider(t, () => "Done.");
  const args = ["eval", folder(quickTask("a")), "--harness", folder(HARNESS), ...flags, "--agent-cmd"];
  const sending = posting("/chat/completions", { messages: [{ role: "user", content: HARNESS["AGENTS.md"] }] });
  t.match(
    (await ralph([...args, sending])).stdout,
    /^Warning: skills\/sums\/SKILL.md did not reach the agent in 1 of 1/m,
  );
  t.same(pathsIn(await ralph([...args, "true", "--json"])), []);
});
