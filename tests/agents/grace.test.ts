import { mock } from "node:test";
import t from "tap";
import { CLIS } from "../../src/agents/clis/clis.js";
import { GracePeriod } from "../../src/agents/clis/grace-period.js";

/** After how many seconds, on a mocked clock, a CLI that prints these lines is ended. A number is a pause. */
function endedAfter(agent, lines, requestEndsAt = -Infinity) {
  mock.timers.enable({ apis: ["setTimeout"] });
  const grace = new GracePeriod(CLIS[agent].progress);
  let now = 0;
  grace.waitFor(() => Math.max(0, now - requestEndsAt) * 1000);
  for (const line of [...lines, 600]) {
    if (typeof line !== "number") {
      for (const byte of Buffer.from(`${JSON.stringify(line)}\r\n`)) grace.read(Buffer.from([byte]));
      continue;
    }
    for (const until = now + line; now < until && !grace.expired.aborted; ) {
      now += 1;
      mock.timers.tick(1000);
    }
  }
  mock.timers.reset();
  return grace.expired.aborted ? now : "never";
}

const RESULT = { type: "result", is_error: false, result: "Voilà." };
const started = (type) => ({ type: "system", subtype: "task_started", task_id: "a", task_type: type });
const ENDED = { type: "system", subtype: "task_notification", task_id: "a" };

t.test("the grace starts with a result, and what a CLI prints besides does not prolong it", async (t) => {
  t.equal(endedAfter("claude", [{ type: "assistant" }]), "never");
  t.equal(endedAfter("claude", [30, RESULT, 5, { type: "system", subtype: "status" }, "warning"]), 40);
  t.equal(endedAfter("codex", [{ type: "turn.failed" }]), 10);
});

t.test("a CLI that goes on after a result has until its next one", async (t) => {
  const step = (reason) => ({ type: "step_finish", part: { reason } });
  t.equal(endedAfter("claude", [RESULT, 5, { type: "system", subtype: "init" }, 100, RESULT]), 115);
  t.equal(
    endedAfter("opencode", [step("tool-calls"), 50, step("stop"), { type: "step_start" }, 50, step("stop")]),
    110,
  );
  t.equal(endedAfter("pi", [{ type: "agent_end" }, { type: "auto_retry_start" }, 100, { type: "agent_end" }]), 110);
  t.equal(endedAfter("pi", [{ type: "agent_end" }], 45), 55, "and one with a request open has until its end");
});

t.test("a subagent in the background is waited for, and a command for a minute", async (t) => {
  t.equal(endedAfter("claude", [started("local_agent"), RESULT, 300, ENDED]), 310);
  t.equal(endedAfter("claude", [started("local_bash"), RESULT]), 60);
  t.equal(endedAfter("claude", [started("local_bash"), ENDED, RESULT]), 10);
});
