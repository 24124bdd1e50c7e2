import t from "tap";
import { ralph, spine } from "../support/world.js";
import { BUILD, nothingLost } from "./snapshot.js";

/** Each spelling of each flag, with what it takes. The help gives a number's flag no type. */
function flagsIn(help) {
  // An entry goes on until the next one, or until a blank line.
  const entries = help.matchAll(/^ {2,6}((?:--?[\w-]+, +)*--?[\w-]+)(.*(?:\n {7,}.*)*)/gm);
  return [...entries].flatMap(([, spellings, rest]) => {
    const takes = rest.includes("[boolean]") ? "nothing" : rest.includes("[array]") ? "a list" : "a value";
    const names = spellings.split(/, +/);
    const name = names.find((each) => each.startsWith("--"));
    return names.map((each) => (each === name ? `${name} takes ${takes}` : `${each} is ${name}`));
  });
}

/** The flags of this command, and of every command that its help lists. */
async function flagsBelow(words) {
  const [program, ...args] = words;
  const { stdout } = await { ralph, spine }[program](
    [...args, "--help", ...(args.length > 0 ? ["--show-hidden"] : [])],
    BUILD,
  );
  const found = { [words.join(" ")]: flagsIn(stdout).sort() };
  const [commands = ""] = stdout.split(/^(?:Options|Positionals):/m);
  for (const [, name] of commands.matchAll(new RegExp(`^  ${words.join(" ")} ([\\w-]+)`, "gm")))
    Object.assign(found, await flagsBelow([...words, name]));
  return found;
}

t.test("every released command is still there, and so is each of its flags", async (t) => {
  nothingLost(t, "flags", { ...(await flagsBelow(["ralph"])), ...(await flagsBelow(["spine"])) });
});
