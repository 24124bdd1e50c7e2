import t from "tap";
import { quickTask } from "../support/episodes.js";
import { folder, ralph } from "../support/world.js";

const GUIDE = `## Layout

The code is in \`src/main.ts\`, \`lib/deep.ts\` and \`src/gone.ts:12\`. See [the notes](docs/gone.md#top) and \`last.md\`.
Builds go to \`dist/out.js\`. We use \`Node.js\`, \`tools/list\`, \`origin/main\`, \`@scope/pkg\` and \`src/<name>.ts\`.
Create \`src/fresh.ts\` first. Never touch \`old/thing.ts\`. Read [this](https://example.com/a.md) and \`src/main.js\`.

## Commands

Use \`npm run lint\`, \`npm run gone\` and \`make check absent V=1\`. Do not use \`npm run forbidden\`.

\`\`\`sh
# a comment, with words
cd src && FLAG=1 no-such-program --fast | sort
./scripts/gone.sh
\`\`\`

\`\`\`js
other("src/in-code.ts");
\`\`\`
`;
const SKILL =
  "---\nname: s\ndescription: d\n---\nSee [more](more.md), [less](less.md) and `result.md`. Use `npm run gone`.\n";

const WORKSPACE = {
  "workspace/src/main.ts": "",
  "workspace/packages/a/lib/deep.ts": "",
  "workspace/.gitignore": "dist/\n",
  "workspace/packages/a/package.json": { scripts: { lint: "true" } },
  "workspace/Makefile": "absent := 1\nbuild check: src\n\ttrue\n",
};

t.test("a dry run lists the paths and commands that no task has, and nothing else", async (t) => {
  const last = quickTask("e", { ...WORKSPACE, "workspace/last.md": "" });
  const tasks = folder(
    Object.assign(last, ...[..."abcd"].map((id) => quickTask(id, { ...WORKSPACE, "prompt.md": `Do ${id}.` }))),
  );
  const harness = folder({ "AGENTS.md": GUIDE, "skills/s/SKILL.md": SKILL, "skills/s/more.md": "More.\n" });
  const args = ["ablate", harness, "--tasks", tasks, "--model", "sim", "--dry-run"];
  const { json, stderr } = await ralph([...args, "--json"]);
  t.equal(stderr, "");
  const { missing } = json.forecast;
  t.same(
    missing.filter(({ name }) => name !== "make").map(({ kind, name, parts }) => `${kind} ${name} in ${parts}`),
    [
      "path src/gone.ts in Layout",
      "path docs/gone.md in Layout",
      "script npm run gone in Commands,skill s",
      "target make absent in Commands",
      "program no-such-program in Commands",
      "path ./scripts/gone.sh in Commands",
      "path less.md in skill s",
    ],
  );
  t.match((await ralph(args)).stdout, /missing +npm run gone: no such script in a package.json \(in Commands/);
});
