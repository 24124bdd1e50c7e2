import type { Options } from "yargs";

export const text = (describe: string) => ({ type: "string", requiresArg: true, describe }) as const;
export const list = (describe: string) => ({ type: "string", array: true, requiresArg: true, describe }) as const;
/** With no type, a value that is no number stays as it was typed, and the error can quote it. */
export const numeric = (describe: string) => ({ requiresArg: true, describe }) as const;

function group<T extends Record<string, Options>>(title: string, flags: T): T {
  return Object.fromEntries(Object.entries(flags).map(([name, flag]) => [name, { ...flag, group: `${title}:` }])) as T;
}

export const toggle = (describe: string) => ({ type: "boolean", describe }) as const;

export const APPROVE_FLAG = { approve: toggle("accept the tests of --write-tests without being asked") };
export const JSON_FLAG = { json: { type: "boolean", describe: "print one JSON object" } } as const;
export const JOBS_FLAG = { jobs: numeric("runs at once (default: cores, at most 4)") };

export const RUNNER_FLAGS = {
  jobs: numeric("runs at once; it never changes a result (default: cores, at most 4; with --queue, 1024)"),
  queue: text("send the work to the workers on this server, as redis://HOST:PORT or rediss://"),
  "lost-after": numeric("with --queue: seconds of silence after which a worker is lost (default: 30)"),
};

export const HEADER_FLAG = {
  header: list('a request header, as "Name: value"; the value is never recorded; may be repeated'),
};

export const AGENT_FLAGS = group("Agent and model", {
  agent: text("a CLI (claude, codex, opencode, pi) or a built-in agent (oneshot, tools, script, program)"),
  direct: toggle("let the CLI use its own login and the network; weaker, for subscriptions"),
  "agent-cmd": text("any program as the agent, run by sh -c with the prompt on standard input"),
  harness: text("a folder, one of its files, starter-layers, or none (default: this repository's own instructions)"),
  "layers-off": list("layers of the harness to switch off, such as h3,h4"),
  model: text("PROVIDER/NAME (anthropic, openai, openrouter, gemini, ollama, vllm, llamacpp), or sim"),
  "base-url": text("the provider's address; with openai/NAME, any Chat Completions server"),
  wire: text(
    "the API to speak: chat, responses or messages (default: OpenAI responses, Anthropic messages, else chat)",
  ),
  ...HEADER_FLAG,
  "key-variable": text("the variable that holds the key, if not the provider's usual one"),
  price: text("IN,OUT[,CACHE_READ[,CACHE_WRITE]] in dollars per million tokens"),
  temperature: numeric("sampling temperature"),
  "reasoning-effort": text("such as low, medium or high"),
  "max-output-tokens": numeric("the longest reply, thinking included (default: 32768, or as much as the model takes)"),
  "provider-tool": list("a tool that the provider may run, such as web_search; its fees are outside the cap"),
});

export const CUSTOMER_FLAGS = group("Agent and model", {
  "customer-model": text("the model that plays a task's customer (default: the agent's)"),
  "customer-base-url": text("the customer model's address"),
  "customer-price": text("the customer model's price, as IN,OUT"),
});

export const SCRIPT_FLAGS = group("Script agent and monitor", {
  "max-depth": numeric("levels of children (default: 3)"),
  "max-steps": numeric("scripts in one invocation (default: 12)"),
  "max-invocations": numeric("children in the whole tree (default: 1000)"),
  parallel: numeric("steps at once in one tree; it never changes a result (default: 4)"),
  "reply-retries": numeric("further tries after a reply with no script (default: 1)"),
  monitor: toggle("have a model review each script, or each call of the tools agent, and block it if need be"),
  "monitor-model": text("the monitor's model (default: the agent's)"),
  "monitor-base-url": text("the monitor's address"),
  "monitor-price": text("the monitor's price, as IN,OUT"),
});

export const RAISABLE_FLAGS = group("Limits", {
  "max-usd": numeric("the dollar cap (default: 5)"),
  "max-tokens": numeric("the token cap (default: none under a dollar cap, else 20000000)"),
  attempts: numeric("attempts in a run (default: run 5, cohort 3, otherwise 1)"),
  timeout: numeric("seconds for one attempt's work (default: 900)"),
  "judge-timeout": numeric("seconds for one judging (default: the task's, or 300)"),
  "retry-for": numeric("seconds to wait out a busy provider, or for a worker (default: 120)"),
});

export const LIMIT_FLAGS = {
  ...RAISABLE_FLAGS,
  ...group("Limits", { turns: numeric("model calls in one attempt of the tools agent (default: 40)") }),
};

export const PER_RUN_FLAGS = group("Limits", {
  "run-max-usd": numeric("one run's own dollar cap (default: the experiment's)"),
  "run-max-tokens": numeric("one run's own token cap (default: none under a dollar cap, else 5000000)"),
});

export const SANDBOX_FLAGS = group("Judge and sandbox", {
  protect: list("a glob of files whose edits are dropped; may be repeated"),
  allow: list("a glob of protected files that may be edited after all; may be repeated"),
  mount: list("a path to show in the sandbox, read-only; may be repeated"),
  "judge-network": toggle("open the network to the judge, and so to the code under test"),
  sandbox: text("auto, bubblewrap, sandbox-runtime, or off to run without one"),
  "max-processes": numeric("processes of one agent or judge (default: 1024)"),
  "max-memory-mb": numeric("their memory together (default: 8192)"),
  "max-disk-mb": numeric("their workspace, home and temporary files (default: 8192)"),
  "max-printed-mb": numeric("one command's output (default: 256)"),
});

export const RUN_FLAGS = group("Judge and sandbox", {
  judge: text("the command that decides, such as 'npm test' (default: the one in ralph.json)"),
  include: list("a glob of ignored or withheld files to give the agent and the judge; may be repeated"),
});

export const EXPERIMENT_FLAGS = group("Experiment", {
  seed: numeric("for every seeded draw (default: 1)"),
  ...RUNNER_FLAGS,
  out: text("the experiment's folder (default: .ralph/NAME-TIME)"),
  ...JSON_FLAG,
  "dry-run": { type: "boolean", describe: "validate, and say what it would do and cost" },
});

export const SEARCH_LIMIT_FLAGS = group("Limits", {
  "max-runs": numeric("an evolution's runs, for search and certification (default: 2000)"),
  rounds: numeric("an evolution's proposals (default: 200); label-free: the rounds of each batch (default: 3)"),
});

export const TEST_FLAGS = group("Evidence", {
  alpha: numeric("the error rate (default: 0.05)"),
  gain: numeric("the gain worth finding, as a fraction (default: 0.1, which is ten points)"),
  margin: numeric("a difference that counts as none (default: compare 0.05, evolve 0.1)"),
  metric: text("what is weighed: green, or the score where a judge gives partial credit (default: green)"),
  wave: numeric("tasks that run between two looks at the evidence (default: 4)"),
});

export const SLICE_FLAGS = group("Slice", {
  ids: list("only these tasks: ids with commas between them, or a file with one on each line; may be repeated"),
  tag: list("only the tasks with this tag; may be repeated"),
});
