import t from "tap";
import { textOf } from "../../shell/tree.js";
import { NO_HARNESS } from "../../src/harness/harness.js";
import { partsOf, withoutParts } from "../../src/harness/parts.js";
import { store, tree } from "../support/trees.js";

const harnessOf = (files, more = {}) => ({ ...NO_HARNESS, files: tree(files), ...more });
const namesIn = (text) => partsOf(harnessOf({ "AGENTS.md": text }), store).map(({ name }) => name);

const GUIDE = `# Guide

## Tests

Run them:

\`\`\`sh
# not a heading
npm test
\`\`\`

### Slow ones

Skip them.

## Style ##

Be brief.

## Tests

Again.
`;

t.test("instructions are split at their headings, however they were typed", async (t) => {
  for (const text of [GUIDE, `\ufeff${GUIDE.replaceAll("\n", "\r\n")}`, `---\n# a: b\n---\n${GUIDE}`])
    t.same(namesIn(text), ["Tests", "Style", "Tests (2)"]);
  t.same(namesIn("Be kind.\n\nOne\n===\nfirst\n\nTwo\n---\nsecond\n"), ["(before the first heading)", "One", "Two"]);
  t.same(namesIn("# Guide\n\nAbout it.\n\n### A\n\na\n\n### B\n\nb\n"), ["Guide", "A", "B"]);
  t.same(namesIn("# Rules\n- Use tabs,\n  always.\n- No `any`.\n\nAsk first.\n"), [
    "Use tabs,",
    "No `any`.",
    "Ask first.",
  ]);
  t.same(namesIn("## Only\n\nOne thing.\n"), ["Only"]);
  t.same(namesIn("\n"), []);
});

t.test("taking parts out leaves every other line, file, rule and layer", async (t) => {
  const harness = harnessOf(
    {
      "AGENTS.md": GUIDE,
      "nested/web/AGENTS.md": "## Build\nUse Vite.\n",
      "skills/deploy/SKILL.md": "Deploy.",
      "skills/deploy/run.sh": "true",
      "skills/deploy-old/SKILL.md": "Old.",
      "layers.js": "export function h2() {}\nexport function h4() {}",
    },
    { rules: ["Read first.", "Test last."].map((text) => ({ text, earnedBy: [] })) },
  );
  const parts = partsOf(harness, store);
  const without = (...names) =>
    withoutParts(
      harness,
      parts.filter(({ name }) => names.includes(name)),
      store,
    );
  t.equal(parts.length, 10);
  t.same(without(), harness);
  const rest = without(
    "Tests",
    "Tests (2)",
    "web/AGENTS.md: Build",
    "skill deploy",
    "rule: Read first.",
    "layer h4 (trajectory regulation)",
  );
  t.equal(textOf(rest.files.get("AGENTS.md"), store), "# Guide\n\n## Style ##\n\nBe brief.\n\n");
  t.same([...rest.files.keys()].sort(), ["AGENTS.md", "layers.js", "skills/deploy-old/SKILL.md"]);
  t.match(rest, { rules: [{ text: "Test last." }], layersOff: ["h4"] });
});

t.test("a CLAUDE.md that only takes in AGENTS.md has no part", async (t) => {
  const harness = harnessOf({ "AGENTS.md": "Be brief.\n", "cli/claude/CLAUDE.md": "@AGENTS.md\r\n" });
  t.equal(partsOf(harness, store).length, 1);
});
