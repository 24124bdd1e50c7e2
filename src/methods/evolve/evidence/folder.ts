import type { Entry, Tree } from "../../../../shell/tree.js";
import type { Blobs } from "../../../../spine/blobs.js";
import { fenced } from "../../../agents/excerpt.js";
import { textsOf } from "../../../harness/edits.js";
import type { Run } from "../../../lab/results.js";
import { episodeOf } from "../../../record/episode.js";
import { grouped } from "../../../stats/grouped.js";
import { BLANK_TASK, type TaskContent } from "../../../tasks/task.js";
import type { Turn } from "../turn.js";
import { instructionsFor } from "./instructions.js";
import { HARNESS_FOLDER, harnessNames, PROPOSAL_FILE, taskAliases } from "./names.js";
import { pageOfProposal } from "./proposals.js";
import { summaryOf } from "./summary.js";
import { judgeDescriber, REPOSITORY_FOLDER, repositoryOf, taskOfRepository, workspaceOf } from "./tasks.js";
import { transcriptOf } from "./transcript.js";

/** The evidence folder, as the task of a proposer that works in it. */
export function evidenceFolder(turn: Turn, blobs: Blobs): TaskContent {
  const { contract, training, champion, earlier } = turn;
  const files = new Map<string, Entry>();
  const put = (path: string, text: string) => files.set(path, { file: blobs.put(text) });
  const putAll = (folder: string, tree: Tree) => {
    for (const [path, entry] of tree) files.set(`${folder}/${path}`, entry);
  };

  putAll(HARNESS_FOLDER, champion.harness.files);
  for (const [path, text] of textsOf(champion.harness, blobs)) put(`${HARNESS_FOLDER}/${path}`, text);
  const blank = {
    ...(contract.pooling?.selector === "screen" && { layer: "" }),
    cause: "",
    flips: [],
    risks: [],
    done: false,
  };
  put(PROPOSAL_FILE, `${JSON.stringify(blank, null, 2)}\n`);
  put("summary.md", summaryOf(turn, blobs));
  for (const proposal of earlier) put(`proposals/${proposal.round}.md`, pageOfProposal(proposal, turn, blobs));

  const byTask = grouped(training.runs, ({ run }) => run.task.id);
  const tasks = training.all.filter(({ id }) => byTask.has(id));
  const shared = taskOfRepository(tasks);
  const repository = repositoryOf(shared);
  putAll(REPOSITORY_FOLDER, repository);
  const aliases = taskAliases(training);
  const names = harnessNames(turn);
  const describeJudge = judgeDescriber(training.all);
  for (const task of tasks) {
    const folder = `tasks/${aliases.get(task.id)}`;
    const runs = byTask.get(task.id) ?? [];
    const workspace = workspaceOf(task, repository);
    putAll(`${folder}/workspace`, workspace.files);
    const page = ["# The task", fenced(task.prompt), workspace.note, "## How it is judged", describeJudge(task)];
    put(`${folder}/task.md`, `${page.filter(Boolean).join("\n\n")}\n`);
    const { tools } = (runs[0] && episodeOf(runs[0].run, blobs)) ?? {};
    if (tools) put(`${folder}/tools.json`, `[\n${tools.map((tool) => JSON.stringify(tool)).join(",\n")}\n]\n`);
    for (const [name, own] of grouped(runs, ({ harness }) => names.get(harness) ?? "pruned"))
      for (const [index, { run }] of own.entries())
        for (const [path, entry] of filesOfRun(run, `${folder}/${name}-run${index + 1}-${run.outcome}.md`, blobs))
          files.set(path, entry);
  }

  const { python, env, root } = shared?.settings ?? {};
  return {
    ...BLANK_TASK,
    id: "evidence",
    prompt: instructionsFor(turn, shared !== undefined),
    workspace: files,
    // With these, an agent can try the repository's commands as they ran.
    dependencies: (shared?.dependencies ?? []).map(({ source, path }) => ({
      source,
      path: `${REPOSITORY_FOLDER}/${path}`,
    })),
    settings: {
      write: [HARNESS_FOLDER, PROPOSAL_FILE],
      allow: [HARNESS_FOLDER],
      env,
      python: root ? undefined : python,
    },
  };
}

/** Each round's folder holds all the runs so far, and a transcript is rendered only once. */
const RENDERED = new WeakMap<Run, Tree>();

function filesOfRun(run: Run, path: string, blobs: Blobs): Tree {
  const known = RENDERED.get(run);
  if (known) return known;
  const files = new Map<string, Entry>();
  const transcript = transcriptOf(run, blobs, (text) => {
    const file = blobs.put(text);
    const shared = `system-prompts/${file.blob.slice(0, 12)}.md`;
    files.set(shared, { file });
    return shared;
  });
  RENDERED.set(run, files.set(path, { file: blobs.put(transcript) }));
  return files;
}
