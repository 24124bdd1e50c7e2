import { resolve } from "node:path";
import { CLIS } from "../agents/clis/clis.js";
import { toolsAgent } from "../agents/tools/agent.js";
import { Config } from "../experiment/project-file.js";
import { lineageFile, readLineage, writeLineage } from "../harness/lineage.js";
import { InputError } from "../input/error.js";
import { runRequest } from "../methods/run/command.js";
import { doctor } from "../project/doctor.js";
import { init, writeSchema } from "../project/init.js";
import { listed } from "../record/words.js";
import { describeSpend, oneLine, table, typed } from "../report/text.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { repositoryRoot } from "../tasks/git.js";
import { EXIT } from "./main.js";
import { catchInterrupt } from "./signals.js";
import { print, printJson } from "./terminal.js";
import { InitFlags, RulesFlags } from "./usage/settings.js";

export async function initProject(argv: Arguments): Promise<void> {
  const { json, force } = flagsOf(InitFlags, argv);
  const found = await init(process.cwd(), flagsOf(Config, argv), force);
  if (json) return printJson(found);
  const { file, config, agents, signedIn, instructions, modelProblem } = found;
  const rows = [
    ["judge", config.judge ?? ""],
    ...(config.setup ? [["setup", `${config.setup} (for tasks made from your history)`]] : []),
    [
      "agent",
      `${config.agentCmd ?? config.agent ?? toolsAgent.name}${config.direct ? ", on its own login" : ""} (installed: ${agents.join(", ") || `none of ${Object.keys(CLIS).join(", ")}`})`,
    ],
    ["model", config.model ?? (config.direct ? "the CLI's default" : "none")],
    [
      "harness",
      instructions.length > 0
        ? `this repository's own: ${listed(instructions)}`
        : "empty: there is no AGENTS.md, CLAUDE.md or skill",
    ],
  ];
  const lacksModel = !config.model && !config.direct && !config.agentCmd;
  const signIn = signedIn[0]
    ? `, or use your subscription with "ralph init --force --agent ${signedIn[0]} --direct"`
    : "";
  const noModel = modelProblem ? "Add" : 'No API key is set. Set one and run "ralph init --force", or add';
  const skipped = config.agent === toolsAgent.name && !argv.agent && config.model !== "sim" ? agents[0] : undefined;
  const notes = [
    ...(skipped
      ? [
          `${skipped} was not chosen, as it does not work with this provider's own API. If your server speaks its format, run "ralph init --force --agent ${skipped}".`,
        ]
      : []),
    ...(modelProblem ? [oneLine(`${modelProblem}.${config.model ? " So the model is a guess." : ""}`)] : []),
    ...(config.header?.some((line) => !line.includes("${"))
      ? [`The file holds a header's value. If that is a secret, write it as \${VARIABLE} before you commit the file.`]
      : []),
  ];
  const next = lacksModel
    ? `${noModel} "model" to the file${signIn}.`
    : 'Next: "ralph doctor" checks it all, and then: ralph run "GOAL"';
  print([`Wrote ${typed(file)}`, ...table(rows), "", ...notes, next]);
}

export async function checkProject(argv: Arguments): Promise<void> {
  const { project, goal, settings } = runRequest(argv);
  if (project.config.$schema) writeSchema(project.folder);
  const { findings, spend } = await doctor({ ...goal, learn: false }, settings, catchInterrupt());
  const ok = findings.every(({ status }) => status === "ok" || status === "warning");
  if (argv.json) printJson({ ok, checks: findings, spend });
  else
    print([
      ...table(findings.map(({ check, status, text }) => [check, status, text])),
      "",
      `Spent: ${describeSpend(spend, settings.model === "sim")}`,
    ]);
  process.exitCode ??= ok ? EXIT.done : EXIT.no;
}

export async function showRules(argv: Arguments): Promise<void> {
  const { json, drop } = flagsOf(RulesFlags, argv);
  const root = await repositoryRoot(process.cwd());
  const lineage = readLineage(root);
  const before = lineage?.rules ?? [];
  if (drop !== undefined && drop > before.length)
    throw new InputError(`--drop: there is no rule ${drop}. "ralph rules" lists the ${before.length} that there are.`);
  const rules = before.filter((_, index) => index + 1 !== drop);
  if (lineage && drop) writeLineage(root, { ...lineage, rules });
  if (json) return printJson({ file: lineageFile(root), rules });
  const receipt = (earned: string) =>
    `   earned by: spine show ${typed(resolve(root, earned.split("#")[0] ?? ""))} (${earned.split("#")[1]})`;
  const lines = rules.flatMap(({ text, earnedBy }, index) => [
    `${index + 1}. ${oneLine(text)}`,
    ...earnedBy.map(receipt),
  ]);
  print([
    ...(drop ? [oneLine(`Dropped: ${before[drop - 1]?.text}`)] : []),
    ...(lines.length > 0 ? lines : ['There are no rules. A green "ralph run --learn" may earn some.']),
  ]);
}
