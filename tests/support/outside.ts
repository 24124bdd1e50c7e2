import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { CLIS } from "../../src/agents/clis/clis.js";
import { cliEnv } from "./tools.js";
import { folder, write } from "./world.js";

/** How each CLI's own manual has a user trust a project. */
const TRUSTING = { codex: ["--trust"], pi: ["--approve"] };

/** Carries the provider's port into a network namespace that has nothing else, and then runs the CLI. */
const FORWARDER = `
const [, port, socket, program, ...args] = process.argv;
const net = require("node:net");
net.createServer((client) => client.on("error", () => {}).pipe(net.connect(socket)).on("error", () => {}).pipe(client))
  .listen(Number(port), "127.0.0.1", () =>
    require("node:child_process").spawn(program, args, { stdio: "inherit" }).on("exit", process.exit));`;

/** Runs a real CLI in a repository as its user would, with no ralph between them, against the provider at `url`. */
export async function runOutside(agent, cwd, url, prompt, home = {}) {
  const cli = CLIS[agent];
  const { origin, port } = new URL(url);
  const model = { provider: "openai", name: "scripted", maxOutputTokens: 1000 };
  const env = {
    ...cliEnv(),
    ...{ PWD: cwd, ANTHROPIC_BASE_URL: origin, ANTHROPIC_API_KEY: "none", OPENAI_API_KEY: "none" },
    ...cli.quiet,
    ...cli.configure({ origin, token: "none", model }),
  };
  write(env.HOME, home);
  if (cli.configFile) write(env.HOME, { [cli.configFile]: env.RALPH_CONFIG });

  const socket = join(folder(), "s");
  const bridge = createServer((client) => {
    const provider = connect(Number(port), "127.0.0.1");
    for (const [from, to] of [
      [client, provider],
      [provider, client],
    ])
      from.on("error", () => to.destroy()).pipe(to);
  });
  await once(bridge.listen(socket), "listening");
  const variables = Object.entries(env).map((pair) => pair.join("="));
  const offline = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc"];
  const args = [...cli.args(cli.modelName(model)), ...(TRUSTING[agent] ?? [])];
  const child = spawn("env", ["-i", ...variables, ...offline, "node", "-e", FORWARDER, port, socket, agent, ...args], {
    cwd,
    stdio: ["pipe", "ignore", "ignore"],
  });
  child.stdin.end(prompt);
  await once(child, "close");
  bridge.close();
}
