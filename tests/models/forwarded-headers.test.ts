import t from "tap";
import { forwardedHeaders } from "../../src/models/forwarded-headers.js";

t.test(
  "headers for features and caching go on, and those for the connection, the key or the bill do not",
  async (t) => {
    const kept = { "anthropic-beta": "a", "x-codex-beta-features": "b", "x-openai-subagent": "c", "session-id": "d" };
    const names = [
      "authorization",
      "x-api-key",
      "host",
      "connection",
      "transfer-encoding",
      "accept-encoding",
      "cookie",
      "openai-project",
      "x-codex-routing-hint",
    ];
    const others = { ...Object.fromEntries(names.map((name) => [name, "x"])), "x-codex-window-id": "has the TOKEN" };
    t.strictSame(forwardedHeaders({ ...kept, ...others }, "TOKEN"), kept);
  },
);
