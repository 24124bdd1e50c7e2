import t from "tap";
import { actionOf } from "../../src/record/activity/actions.js";
import { hasFailed, toldBy } from "../../src/record/activity/failures.js";
import { toolUseIn } from "../../src/record/activity/tool-calls.js";

const shell = (command) => actionOf({ name: "bash", input: { command } }, "/workspace");

t.test("a shell command counts as what its programs do", async (t) => {
  for (const [command, kind] of Object.entries({
    "cd src && rg -n 'a|b' . | head -5": "searching",
    "nl -ba a.js | sed -n '1,20p'": "reading",
    "cat a.js 2>/dev/null # then; npm test": "reading",
    "sed -i 's/a/b/' a.js": "editing",
    "cat > a.js <<'EOF'\nnpm test\nEOF": "editing",
    "python3 - <<EOF\nrm = 1\nEOF\nls": "running",
    "CI=1 timeout 60 npm test > out.log": "running",
  }))
    t.equal(shell(command).kind, kind, command);
  t.same(shell("cd lib; sed -n '1,20p' a.js; cat /workspace/b.js").reads, [
    { path: "lib/a.js", range: "sed -n 1,20p" },
    { path: "b.js", range: "" },
  ]);
});

t.test("a patch that is free text is an edit", async (t) => {
  const { calls } = toolUseIn({
    type: "custom_tool_call",
    call_id: "1",
    name: "apply_patch",
    input: "*** Begin Patch",
  });
  t.same(actionOf(calls[0], "/workspace"), { kind: "editing" });
});

t.test("a stated status decides, and output only where there is none", async (t) => {
  const failed = (command, text, isError) => hasFailed(command, { id: "", text, isError });
  t.ok(failed("make", "x\n[timed out]"));
  t.ok(failed("grep a nope", "[exit code 2]"));
  t.notOk(failed("grep a b", "[exit code 1]"));
  t.notOk(failed("make", "Exit code 3\n[exit code 0]"));
  t.notOk(failed("make", "Exit code 3", false));
  t.ok(failed("pnpm test", "/bin/bash: line 1: pnpm: command not found\n"));
  t.notOk(failed("cat log", "npm error Missing script"));
});

t.test("instructions ask for a command in code or in prose, unless they forbid it", async (t) => {
  const tells = toldBy(
    [
      "We use `git`. Use `npm run test` or `pytest`, instead of `tox`. Don't forget `cargo fmt`.",
      "Always run make lint, and never run make clean.",
      "```sh\n$ go test <package> -v\nok all\n```",
    ].join("\n"),
  );
  for (const command of ["cd a && npm test -- x", "pytest tests/a.py", "cargo fmt", "make lint", "go test ./a"])
    t.ok(tells(command), command);
  for (const command of ["git push", "tox", "make clean", "npm run build", "ok all"]) t.notOk(tells(command), command);
});
