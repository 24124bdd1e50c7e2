import { resolve } from "node:path";
import { Blobs } from "../../spine/blobs.js";
import { SpineError } from "../../spine/error.js";
import { auditOf } from "../experiment/audit.js";
import { experimentsIn, isExperiment, nearestRalphFolder } from "../experiment/folder.js";
import { championOf } from "../experiment/method.js";
import { readVerified } from "../experiment/stored.js";
import { InputError } from "../input/error.js";
import { isFolder } from "../input/files.js";
import { METHODS } from "../methods/registry.js";
import { isSimulated } from "../record/contract.js";
import { idsOf } from "../record/design.js";
import { fingerprint } from "../stats/draws.js";
import { grouped } from "../stats/grouped.js";
import { identitiesIn, identityOf, unitsOf } from "../tasks/splits.js";
import { locateSuite, readSuite } from "../tasks/suite.js";
import { loadTask } from "../tasks/task.js";
import { type Standing, standingsOf } from "./standings.js";

interface RankedExperiment {
  readonly dir: string;
  readonly head: string;
  readonly simulated: boolean;
  /** Fingerprints of the content of its suite, and of the tasks that it was scored on. */
  readonly suite: string;
  readonly scoredOn: string;
  readonly standings: readonly Standing[];
  readonly tasks: ReadonlySet<string>;
  /** For an evolution: its champion, and the tasks that it was trained on. */
  readonly trained: { champion: string; tasks: ReadonlySet<string> } | undefined;
}

/** Ranks the experiments that pass an audit and were scored on the very same tasks. Quality ranks, and cost breaks ties. */
export async function leaderboardOf(folders: readonly string[], suite: string | undefined) {
  const places = folders.length > 0 ? folders.map((folder) => resolve(folder)) : [nearestRalphFolder()];
  const stray = folders.find((folder) => !isFolder(folder));
  if (stray !== undefined) throw new InputError(`${stray}: expected an experiment's folder, or a folder of them.`);
  const dirs = [...new Set(places.flatMap((place) => (isExperiment(place) ? place : experimentsIn(place))))];
  if (dirs.length === 0) throw new InputError(`There is no experiment in ${places.join(", ")}. Name their folders.`);
  const wanted = suite && fingerprintOf([...readSuite(locateSuite(suite), new Blobs("", "read"))].map(identityOf));

  const leftOut: { dir: string; reason: string }[] = [];
  let experiments: RankedExperiment[] = [];
  for (const dir of dirs) {
    const experiment = await experimentAt(dir);
    if ("reason" in experiment) leftOut.push({ dir, reason: experiment.reason });
    else experiments.push(experiment);
  }
  const keep = (reasonAgainst: (experiment: RankedExperiment) => string | false) => {
    const judged = experiments.map((experiment) => ({ experiment, reason: reasonAgainst(experiment) }));
    leftOut.push(...judged.flatMap(({ experiment: { dir }, reason }) => (reason ? { dir, reason } : [])));
    experiments = judged.filter(({ reason }) => !reason).map(({ experiment }) => experiment);
  };
  const byHead = grouped(experiments, ({ head }) => head);
  keep((experiment) => byHead.get(experiment.head)?.[0] !== experiment && "it is a copy of another");
  const trained = experiments.flatMap((experiment) => experiment.trained ?? []);
  keep(
    ({ standings, tasks }) =>
      trained.some(
        (each) =>
          standings.some(({ harness }) => harness === each.champion) && [...each.tasks].some((task) => tasks.has(task)),
      ) && "it scored a champion on tasks that the champion was trained on",
  );
  const chosen = wanted ?? commonest(experiments.map((experiment) => experiment.suite));
  keep((experiment) => experiment.suite !== chosen && "it ran another suite, or another version of this one");
  keep(
    ({ simulated }) =>
      simulated && experiments.some((other) => !other.simulated) && "its model is simulated, and others' are not",
  );
  const tasks = experiments.some(({ scoredOn }) => scoredOn === chosen)
    ? chosen
    : commonest(experiments.map(({ scoredOn }) => scoredOn));
  keep(
    ({ scoredOn }) =>
      scoredOn !== tasks &&
      'it was scored on another part of the suite. "ralph compare" can try its champion against any harness',
  );

  const ranked = experiments
    .flatMap(({ dir, head, standings }) => standings.map((standing) => ({ dir, head, ...standing })))
    .sort(
      (a, b) =>
        b.rate - a.rate || (a.usdPerRun && b.usdPerRun ? a.usdPerRun - b.usdPerRun : a.tokensPerRun - b.tokensPerRun),
    )
    .map((standing, index) => ({ rank: index + 1, ...standing }));
  return { simulated: experiments.some(({ simulated }) => simulated), ranked, leftOut };
}

async function experimentAt(dir: string): Promise<RankedExperiment | { reason: string }> {
  try {
    const record = readVerified(dir, METHODS);
    const { contract, blobs, head, ending } = record;
    if (ending.status !== "complete") return { reason: `it is not complete (${ending.status})` };
    const found = standingsOf(
      record,
      unitsOf(
        contract.tasks.map(({ task }) => loadTask(task, blobs)),
        0,
      ),
    );
    if ("reason" in found) return found;
    const [disagreement] = (await auditOf(record, { methods: METHODS })).disagreements;
    if (disagreement) return { reason: `it fails its audit at line ${disagreement.line}` };
    const tasks = identitiesIn(contract, blobs, found.tasks);
    const champion = championOf(METHODS, record);
    return {
      dir,
      head,
      simulated: isSimulated(contract),
      suite: fingerprintOf(identitiesIn(contract, blobs)),
      scoredOn: fingerprintOf(tasks),
      standings: found.standings,
      tasks,
      trained: champion && {
        champion: champion.harness.doc,
        tasks: identitiesIn(contract, blobs, idsOf(champion.splits.train)),
      },
    };
  } catch (error) {
    if (error instanceof SpineError) return { reason: `it is damaged: ${error.message}` };
    if (error instanceof InputError) return { reason: error.message };
    throw error;
  }
}

const fingerprintOf = (identities: Iterable<string>): string => fingerprint([...new Set(identities)].sort());

/** The later one wins a tie. */
function commonest(values: readonly string[]): string | undefined {
  const alike = grouped(values, (value) => value);
  const times = (value: string) => alike.get(value)?.length ?? 0;
  return values.toSorted((a, b) => times(a) - times(b)).at(-1);
}
