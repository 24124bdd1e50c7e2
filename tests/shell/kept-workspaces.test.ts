import { chmodSync, readdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { blob, dataIn, folder, needsSandbox, ralph, repository, write } from "../support/world.js";

const MANY = Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`src/${n % 10}/${n}.txt`, `${n}\n`]));
const SHOW =
  "stat -c '%i %z' src/0/0.txt; cat src/1/1.txt src/2/2.txt src/3/3.txt; ls -A . src/4 | grep -v '^[0-9]*4.txt'";
const KEPT = `ralph-workspaces-${process.getuid()}`;

/** What the agent and the judge see in a run, whose agent then does `mischief`. */
async function seenIn(cwd, TMPDIR, mischief = ":", ...flags) {
  const args = ["run", "Look", "--agent-cmd", `${SHOW}; ${mischief}`, "--judge", `${SHOW}; false`, "--attempts", 1];
  const { json } = await ralph([...args, "--out", join(folder(), "run"), "--json", ...flags], { cwd, env: { TMPDIR } });
  const baseline = JSON.parse(blob(json.dir, dataIn(json.dir, "baseline.judged")[0].reading));
  return [dataIn(json.dir, "attempt.worked")[0].said, baseline.output].map((ref) => {
    const [stamp, ...rest] = blob(json.dir, ref).split("\n");
    return { stamp, rest: rest.join("\n") };
  });
}

const stampsOf = (seen) => seen.map(({ stamp }) => stamp);

t.test(
  "a second run reuses a large repository's workspaces, and sees only the repository as it now is",
  needsSandbox(),
  async (t) => {
    const cwd = repository({ ...MANY, ".gitignore": "*.log\n" });
    const tmp = folder();
    const first = await seenIn(cwd, tmp, "echo agent > src/1/1.txt; echo x > src/4/new.txt; echo x > left.log");
    t.not(first[0].stamp, first[1].stamp, "the agent and the judge have one each");

    write(cwd, { "src/2/2.txt": "edited\n" });
    rmSync(join(cwd, "src/4/4.txt"));
    for (const name of readdirSync(join(tmp, KEPT))) writeFileSync(join(tmp, KEPT, name, "files/src/3/3.txt"), "x\n");
    const second = await seenIn(cwd, tmp);
    const fresh = await seenIn(cwd, folder());
    t.same(stampsOf(second), stampsOf(first), "an unchanged file is not written again");
    t.same(
      second.map(({ rest }) => rest),
      fresh.map(({ rest }) => rest),
    );
    t.match(second[0].rest, /^1\nedited\n3\n/);

    for (const name of readdirSync(join(tmp, KEPT))) utimesSync(join(tmp, KEPT, name, "state-1.json"), 1, 1);
    t.not((await seenIn(cwd, tmp))[0].stamp, first[0].stamp, "one from before the last restart is not trusted");
  },
);

t.test(
  "nothing is kept of a small repository, with no sandbox, or in a folder that others can reach",
  needsSandbox(),
  async (t) => {
    const tmp = folder();
    const kept = () => readdirSync(join(tmp, KEPT));
    const cwd = repository(MANY);
    await seenIn(repository({ "src/0/0.txt": "" }), tmp);
    await seenIn(cwd, tmp, ":", "--sandbox", "off");
    t.same(kept(), []);
    chmodSync(join(tmp, KEPT), 0o777);
    await seenIn(cwd, tmp);
    t.same(kept(), []);
  },
);

t.test("a mount of the temporary folder does not show the kept workspaces", needsSandbox(), async (t) => {
  const tmp = folder({ shown: "" });
  await seenIn(repository(MANY), tmp);
  const [agent] = await seenIn(
    repository({ "src/0/0.txt": "" }),
    tmp,
    `ls ${tmp}/shown ${tmp}/${KEPT}/*`,
    "--mount",
    tmp,
  );
  t.match(agent.rest, `${tmp}/shown`);
  t.notMatch(agent.rest, "state-1.json");
});
