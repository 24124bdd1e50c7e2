import t from "tap";
import { needsRedis, redis } from "../support/fleet.js";
import { folder, needsSandbox } from "../support/world.js";
import { keysOf, keysWhileRunning, LONG_COMMANDS, project } from "./json-keys.js";
import { nothingLost } from "./snapshot.js";

const ready = { ...needsSandbox(), ...needsRedis() };

t.test("the commands that take long, or need Redis, give every key that they gave in the release", ready, async (t) => {
  const { url } = await redis(t);
  const isReady = ({ stderr }) => stderr.includes("ready for");
  const cwd = project();
  const found = {};
  for (const line of LONG_COMMANDS) found[line] = await keysOf(line, cwd);
  nothingLost(t, "json-slow", {
    ...found,
    "ralph worker": await keysWhileRunning(`ralph worker --queue ${url}`, folder(), isReady),
    "ralph demo": await keysOf("ralph demo", folder()),
    "ralph selftest": await keysOf("ralph selftest", folder()),
  });
});
