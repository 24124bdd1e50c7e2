import * as z from "zod";
import { type Changes, type Store, sorted, textOf } from "../../../shell/tree.js";
import { problemWith } from "../../agents/guest-check.js";
import { type Edit, FORM_FILE, type Texts, textsOf } from "../../harness/edits.js";
import { DEFAULT_KNOBS, FormFile } from "../../harness/form.js";
import { PROGRAM_FILE } from "../../harness/guests.js";
import { plainText } from "../../harness/instructions.js";
import { LAYERS, LAYERS_FILE } from "../../harness/layers.js";
import { InputError } from "../../input/error.js";
import { parseJson } from "../../input/json.js";
import type { Lab } from "../../lab/lab.js";
import type { ResultOf } from "../../record/method-steps.js";
import { ProposalRead } from "./decisions.js";
import { evidenceFolder } from "./evidence/folder.js";
import { citedTasks, HARNESS_FOLDER, PROPOSAL_FILE, taskAliases } from "./evidence/names.js";
import { withinLimits } from "./guards.js";
import type { Proposal } from "./proposals.js";
import { describeDetail } from "./reasons.js";
import type { Turn } from "./turn.js";

/** Has an agent, or someone outside, read the evidence folder and edit the harness in it. */
export async function askInFolder(lab: Lab, turn: Turn): Promise<Proposal> {
  const { blobs } = lab;
  const texts = textsOf(turn.champion.harness, blobs);
  const { changes, said } = await lab.blind().employ(
    "proposer",
    () => evidenceFolder(turn, blobs),
    new Map(),
    (asked) => mistakeIn(asked, texts, turn, blobs),
  );
  const read = await lab.step(ProposalRead, () => {
    try {
      editsIn(changes, texts, blobs);
      const stated = statementIn(changes, turn, blobs);
      return { ...stated, cause: stated.cause || said.trim().slice(0, MAX_STATED) };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return { layer: "", cause: "", evidence: [], flips: [], risks: [], isDone: false, error: error.message };
    }
  });
  return { ...read, edits: read.error === undefined ? editsIn(changes, texts, blobs) : [] };
}

const MAX_STATED = 2000;

const Tasks = z.preprocess(
  (given) => (typeof given === "string" ? given.split(/[\s,;]+/).filter(Boolean) : given),
  z.array(z.string()).max(10_000).default([]),
);

const ProposalFile = z.strictObject({
  layer: z.string().trim().default(""),
  cause: z.string().trim().default(""),
  evidence: Tasks,
  flips: Tasks,
  risks: Tasks,
  done: z.boolean().default(false),
});

function proposalFileIn(changes: Changes, store: Store): z.infer<typeof ProposalFile> {
  const text = plainText(textOf(changes.get(PROPOSAL_FILE), store) ?? "").trim();
  return parseJson(text || "{}", PROPOSAL_FILE, ProposalFile);
}

function statementIn(changes: Changes, { training, contract }: Turn, store: Store): ResultOf<typeof ProposalRead> {
  const { layer, cause, done, ...named } = proposalFileIn(changes, store);
  const ids = new Map([...taskAliases(training)].map(([id, alias]) => [alias, id]));
  return {
    layer: contract.pooling?.selector === "screen" ? layer.toLowerCase() : layer.slice(0, MAX_STATED),
    cause: cause.slice(0, MAX_STATED),
    ...citedTasks(named, ids),
    isDone: done,
  };
}

/** An edit of harness.json sets the knobs that it names, so one that was taken out of the file is set to its default. */
const BLANK_FORM: FormFile = { ...DEFAULT_KNOBS, layersOff: [], tools: {}, sayTruncated: false };

/** One edit for each changed file of the harness, which replaces all of its text. */
function editsIn(changes: Changes, texts: Texts, store: Store): Edit[] {
  const prefix = `${HARNESS_FOLDER}/`;
  return sorted(changes).flatMap(([file, entry]) => {
    if (!file.startsWith(prefix)) return [];
    const path = file.slice(prefix.length);
    const text = entry ? textOf(entry, store) : "";
    if (text === undefined) throw new InputError(`${file}: expected a text file.`);
    const [old = "", now = ""] = [texts.get(path), plainText(text)];
    if (path !== FORM_FILE) return old === now && texts.has(path) ? [] : { path, old, new: now };
    const whole = (form: string) =>
      JSON.stringify({ ...BLANK_FORM, ...parseJson(form.trim() || "{}", file, FormFile) });
    return whole(old) === whole(now) ? [] : { path, old, new: whole(now) };
  });
}

/**
 * A mistake that an outside proposer may correct at no cost. The guards against leaks are not asked here: each of their
 * answers says something of the hidden files, and so must be on record as a proposal.
 */
async function mistakeIn(changes: Changes, texts: Texts, turn: Turn, store: Store): Promise<string | undefined> {
  const { isDone, layer } = statementIn(changes, turn, store);
  const { evidence, flips, risks } = proposalFileIn(changes, store);
  const aliases = [...taskAliases(turn.training).values()];
  const unknown = [...evidence, ...flips, ...risks].find((name) => !aliases.includes(name.trim().toUpperCase()));
  if (unknown !== undefined)
    return `${PROPOSAL_FILE} names ${JSON.stringify(unknown.slice(0, 60))}, but the tasks are T1 to T${aliases.length}`;
  const edits = editsIn(changes, texts, store);
  if (edits.length === 0 && flips.length > 0)
    return `${PROPOSAL_FILE} has "flips", but nothing has changed in the folder ${HARNESS_FOLDER}`;
  if (edits.length === 0)
    return isDone ? undefined : `nothing has changed in ${HARNESS_FOLDER}, and "done" is not true in ${PROPOSAL_FILE}`;
  const { surfaces, pooling } = turn.contract;
  const checked = withinLimits(texts, edits, { surfaces, sizes: turn.sizes });
  if ("fate" in checked) return `the change is refused, as ${describeDetail(checked.detail)}. README.md has the limits`;
  if (pooling?.selector === "screen" && !LAYERS.some((name) => name === layer))
    return `"layer" in ${PROPOSAL_FILE} must be one of ${LAYERS.join(", ")}`;
  for (const name of [LAYERS_FILE, PROGRAM_FILE] as const) {
    const source = checked.texts.get(name);
    const found = source === undefined || source === texts.get(name) ? undefined : await problemWith(name, source);
    if (found) return `${HARNESS_FOLDER}/${name} does not load: ${found.problem}`;
  }
  return undefined;
}
