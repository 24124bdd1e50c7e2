import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { quoted } from "../../../shell/quoted.js";
import { Stop } from "../../../shell/stop.js";
import { findProgram } from "../../../shell/toolchains.js";
import { providerFault } from "../../models/gateway.js";
import type { Usage } from "../../models/prices.js";
import { resetTimeIn } from "../../models/reset-time.js";
import type { Model } from "../../record/contract.js";
import type { Agent, Job, Session } from "../agent.js";
import { runProgram, stopOf } from "../command/run.js";
import { excerpt } from "../excerpt.js";
import { withSession } from "../session.js";
import type { Cli, CliOutput } from "./cli.js";
import { loginFile } from "./clis.js";
import { GracePeriod } from "./grace-period.js";
import { outdatedNode } from "./outdated-node.js";

/** Runs a declared CLI behind the gateway, or in direct mode on its own login. */
export const cliAgent = (cli: Cli): Agent =>
  withSession(async (job, session) => {
    const { model } = job.contract;
    if (!model) throw new Error("A CLI always has a model in the contract.");
    const argv = [findProgram(cli.program) ?? cli.program, ...cli.args(model.name ? cli.modelName(model) : undefined)];
    const { args = [], file, text = "" } = (session && cli.mcp) ?? {};
    argv.push(...args);
    const naming = file ? printToHome(text, '"$RALPH_MCP_URL"', ">", file) : "";
    const script = `${naming}${trustCommand(cli)}exec ${argv.map(quoted).join(" ")}`;
    const grace = new GracePeriod(cli.progress);
    try {
      return await (model.direct
        ? direct(cli, script, job, grace)
        : throughGateway(cli, script, model, job, grace, session));
    } finally {
      grace.stop();
    }
  });

/**
 * A shell line that marks the workspace as trusted. Its path is known only in the sandbox. JSON and TOML escape it
 * alike.
 */
const trustCommand = ({ trust }: Cli): string =>
  trust ? printToHome(trust.text, `"$(pwd -P | sed 's/["\\]/\\&/g')"`, ">>", trust.file) : "";

/** A shell line that prints `format` to a file under the home. `word` is shell code, whose value takes the place of `%s`. */
const printToHome = (format: string, word: string, redirection: ">" | ">>", file: string): string =>
  `mkdir -p "$HOME/${posix.dirname(file)}" && printf ${quoted(format)} ${word} ${redirection}"$HOME/${file}"\n`;

async function throughGateway(
  cli: Cli,
  script: string,
  model: Model,
  job: Job,
  grace: GracePeriod,
  session: Session | undefined,
): ReturnType<Agent> {
  const configuring = cli.configFile ? printToHome("%s", '"$RALPH_CONFIG"', ">", cli.configFile) : "";
  const { ending, exit, problem, isRejected, calls } = await runProgram(job, configuring + script, session, {
    env: (route) => ({ ...cli.quiet, ...cli.configure({ ...route, model }) }),
    grace,
  });
  const { text, error, other, failedCalls } = readOutput(cli, exit.output);
  // The CLI must report the error too, or its model could avoid a red by sending a bad request from the shell.
  if (isRejected && error) throw providerFault(model, `a request of ${cli.program}'s was rejected: ${problem}`);
  // A CLI that ended without any model call failed in its own start-up.
  return {
    ending: ending === "finished" && calls === 0 ? "cannot-start" : ending,
    said: exit.exceeded ?? problem ?? error ?? text ?? other,
    ...(failedCalls.length > 0 && { failedCalls }),
  };
}

async function direct(
  cli: Cli,
  script: string,
  { workspace, clock, prompt, account }: Job,
  grace: GracePeriod,
): ReturnType<Agent> {
  const settle = await account();
  if (!settle) return { ending: "over-budget", said: "" };
  const source = loginFile(cli);
  const secretsNow = () => readFileSync(source, "utf8").match(/(?<=:\s*")[\w.~+/=-]{24,}(?=")/g) ?? [];
  const secrets = secretsNow();
  const exit = await workspace
    .run({
      script,
      input: prompt,
      env: cli.quiet,
      signal: AbortSignal.any([clock.signal, grace.expired]),
      onOutput: grace.read,
      network: true,
      login: { source, path: cli.login },
    })
    .catch(async (error) => {
      await settle(undefined, "");
      throw error;
    });
  const output = [...secrets, ...secretsNow()].reduce(
    (text, secret) => text.replaceAll(secret, "[login withheld]"),
    exit.output,
  );
  const { text, error, usage, other, resetsAt } = readOutput(cli, output);
  await settle(usage, output);
  if (error && !/context|too long/i.test(error))
    throw new Stop("provider-fault", `${cli.program}: ${error.slice(0, 500)}`, resetsAt ?? resetTimeIn(error));
  return {
    ending: stopOf(exit, grace) ?? (error ? "refused" : usage ? "finished" : "cannot-start"),
    said: exit.exceeded ?? error ?? text ?? other,
  };
}

/** The last thing that the CLI said, its usage in all, the error that it ended in, and its lines that are not JSON. */
function readOutput(cli: Cli, output: string): CliOutput & { other: string; failedCalls: string[] } {
  let soFar: CliOutput = {};
  const other: string[] = [];
  const failedCalls: string[] = [];
  for (const text of output.split("\n")) {
    try {
      const next = cli.line.safeParse(JSON.parse(text)).data;
      if (next?.failedCall) failedCalls.push(next.failedCall);
      if (!next || next.failedCall) continue;
      const usage = next.isTotal ? next.usage : added(soFar.usage, next.usage);
      soFar = {
        text: next.text ?? soFar.text,
        usage,
        error: next.resetsAt ? soFar.error : next.error,
        resetsAt: next.resetsAt ?? soFar.resetsAt,
      };
    } catch {
      other.push(text);
    }
  }
  return { ...soFar, failedCalls, other: outdatedNode(cli, output) ?? excerpt(other.join("\n").trim(), 4000) };
}

const added = (a: Usage | undefined, b: Usage | undefined): Usage | undefined =>
  a && b
    ? {
        input: a.input + b.input,
        output: a.output + b.output,
        cacheRead: a.cacheRead + b.cacheRead,
        cacheWrite: a.cacheWrite + b.cacheWrite,
        cacheWrite1h: 0,
      }
    : (a ?? b);
