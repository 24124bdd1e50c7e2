import { hash } from "node:crypto";
import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { provider, roleOf, textOf } from "./provider.js";
import { eventsIn, folder, ralph, read, spine, write } from "./world.js";

const CHECK = (id) => `# The ${id} hidden marker stands in a line of more than eight words.
echo 1..1
grep -q right answer.txt && echo "ok 1 - checks ${id} closely" || { echo "not ok 1 - checks ${id} closely"; exit 1; }
`;

/** A suite with a quick judge: a task is green if the answer is "right". Its tasks are named for their splits. */
export const quickSuite = suiteMaker({ judge: "sh check.sh" }, (id) => ({
  "hidden/check.sh": CHECK(id),
  "solution/answer.txt": `right, as the reference of ${id} has it`,
}));

/** The same tasks under a rule, which starts no process. It has no test names and no output. */
export const ruledSuite = suiteMaker({ rule: "exact" }, () => ({
  "hidden/gold.json": { answer: "right" },
  "solution/answer.txt": "right",
}));

function suiteMaker(judging, filesOf) {
  return (sizes, settings = () => ({})) => {
    const ids = Object.entries(sizes).flatMap(([split, size]) =>
      Array.from({ length: size }, (_, n) => [split, `${split}-${n}`]),
    );
    return folder(
      Object.fromEntries(
        ids.flatMap(([split, id], index) => [
          [`${id}/task.json`, { ...judging, ...(split !== "task" && { split }), ...settings(index) }],
          [`${id}/prompt.md`, `Question ${split.toUpperCase()}${index}: what is it?`],
          ...Object.entries(filesOf(id)).map(([path, content]) => [`${id}/${path}`, content]),
        ]),
      ),
    );
  };
}

export const proposal = (edits, rest = {}) =>
  JSON.stringify({
    layer: "domain meaning",
    cause: "It was not told.",
    evidence: ["F1"],
    edits,
    flips: ["F1"],
    risks: [],
    ...rest,
  });

export const adding = (text, path = "AGENTS.md") => proposal([{ path, old: "", new: text }]);

export const answering = (body) => `Answer: ${textOf(body).includes("MAGIC") ? "right" : "wrong"}`;

/** An agent that is right when its harness says MAGIC, and a proposer that gives these replies and then abstains. */
export async function scripted(t, replies, agent = answering) {
  const proposals = [];
  const server = await provider(t, (body, number) => {
    if (roleOf(body) === "agent") return agent(body, number);
    return replies[proposals.push(textOf(body)) - 1] ?? proposal([], { layer: "model ability" });
  });
  return { ...server, proposals };
}

/** Runs `ralph evolve` to its end with these replies from the proposer. */
export async function evolved(
  t,
  replies,
  flags = [],
  { cwd = folder(), suite = ruledSuite({ train: 3, validation: 6 }), agent } = {},
) {
  const server = await scripted(t, replies, agent);
  const args = ["evolve", "--tasks", suite, ...server.flags, "--json", ...flags];
  return { ...(await ralph(args, { cwd })), server, args, cwd, suite };
}

/** A copy of an experiment whose events went through `edit`, with a sound chain. */
export function forged(dir, edit) {
  const copy = folder();
  cpSync(dir, copy, { recursive: true });
  const put = (value) => {
    const doc = hash("sha256", JSON.stringify(value));
    writeFileSync(join(copy, "blobs", doc), JSON.stringify(value));
    return { doc };
  };
  const events = eventsIn(copy);
  edit(events, put);
  let head = "0".repeat(64);
  const lines = events.map(({ at, type, data }, index) => {
    const rest = JSON.stringify({ seq: index + 1, at, type, data }).slice(1);
    head = hash("sha256", head + rest);
    return `{"hash":"${head}",${rest}\n`;
  });
  writeFileSync(join(copy, "spine.jsonl"), lines.join(""));
  return copy;
}

export const decisionsIn = (dir) =>
  eventsIn(dir, "decision.made")
    .map(({ data }) => data)
    .sort((a, b) => a.key.localeCompare(b.key));

/** The files of a folder, by their paths in it. */
export const filesIn = (dir) =>
  Object.fromEntries(
    readdirSync(dir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => [relative(dir, join(parentPath, name)), read(parentPath, name)]),
  );

/** Takes an outside role's turn: writes these files in the folder that the experiment waits on, and resumes it. */
export function takeTurn({ json }, files, ...flags) {
  write(json.waitingOn, files);
  return spine(["replay", json.dir, "--resume", "--json", ...flags]);
}
