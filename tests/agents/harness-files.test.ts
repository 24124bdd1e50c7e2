import t from "tap";
import { purposeOf } from "../../src/agents/harness-files.js";

const skill = (description) => `---\nname: price\n${description}license: MIT\n---\nRound prices.\n`;

t.test("a skill is listed with its whole description, however that is wrapped", async (t) => {
  for (const written of [
    " Use for prices.",
    " >-\n  Use for\n  prices.",
    " |\n  Use for prices.",
    "\n  Use for prices.",
    " Use for\n  prices.",
  ])
    t.equal(purposeOf(skill(`description:${written}\n`), 2), "Use for prices.", JSON.stringify(written));
  t.equal(purposeOf(skill(""), 2), "Round prices.");
  t.equal(purposeOf("description: Use for prices.\n", 2), "Use for prices.");
});

t.test("an experiment of the first version lists a skill as it did", async (t) => {
  t.equal(purposeOf(skill("description: >\n  Use for prices.\n"), 1), ">");
});
