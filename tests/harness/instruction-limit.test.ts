import t from "tap";
import { folder, ralph } from "../support/world.js";

const LONG = `${"é".repeat(16_384)}\n`;
const WARNING = /^Warning: codex reads only .*/m;

async function planned(a, b, agent = "codex") {
  const sides = [a, b].map((files) => folder(files));
  const flags = ["--tasks", "house-rules", "--agent", agent, "--model", "openai/gpt-5", "--dry-run"];
  const env = { OPENAI_API_KEY: "sk-made-up-for-this-test", PATH: `${folder({ codex: "" })}:${process.env.PATH}` };
  const { code, stdout, stderr } = await ralph(["compare", ...sides, ...flags], { env });
  if (code !== 0) throw new Error(stderr);
  return WARNING.exec(stdout)?.[0];
}

t.test("before anything is spent, a comparison says if Codex will not read the edit", async (t) => {
  const edited = { "AGENTS.md": `${LONG}Run the tests.\n` };
  t.match(
    await planned({ "AGENTS.md": LONG }, edited),
    /first 32768 bytes.*has 32784\. The versions differ only after that/,
  );
  t.match(await planned({ "AGENTS.md": "Be brief.\n" }, edited), /In real use, the rest has no effect/);

  const raised = { "cli/codex/.codex/config.toml": "project_doc_max_bytes = 65536\n" };
  t.equal(await planned({ "AGENTS.md": LONG, ...raised }, { ...edited, ...raised }), undefined);
  t.equal(await planned({ "AGENTS.md": LONG }, edited, "tools"), undefined);
});
