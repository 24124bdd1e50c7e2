import { resolve } from "node:path";
import { Blobs } from "../../spine/blobs.js";
import { SpineError } from "../../spine/error.js";
import { auditOf } from "../experiment/audit.js";
import { experimentsIn, isExperiment, nearestHome } from "../experiment/folder.js";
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

interface Entrant {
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
  const places = folders.length > 0 ? folders.map((folder) => resolve(folder)) : [nearestHome()];
  const stray = folders.find((folder) => !isFolder(folder));
  if (stray !== undefined) throw new InputError(`${stray}: expected an experiment's folder, or a folder of them.`);
  const dirs = [...new Set(places.flatMap((place) => (isExperiment(place) ? place : experimentsIn(place))))];
  if (dirs.length === 0) throw new InputError(`There is no experiment in ${places.join(", ")}. Name their folders.`);
  const wanted = suite && printOf([...readSuite(locateSuite(suite), new Blobs("", "read"))].map(identityOf));

  const leftOut: { dir: string; reason: string }[] = [];
  let entrants: Entrant[] = [];
  for (const dir of dirs) {
    const entrant = await entrantAt(dir);
    if ("reason" in entrant) leftOut.push({ dir, reason: entrant.reason });
    else entrants.push(entrant);
  }
  const keep = (reasonAgainst: (entrant: Entrant) => string | false) => {
    const judged = entrants.map((entrant) => ({ entrant, reason: reasonAgainst(entrant) }));
    leftOut.push(...judged.flatMap(({ entrant: { dir }, reason }) => (reason ? { dir, reason } : [])));
    entrants = judged.filter(({ reason }) => !reason).map(({ entrant }) => entrant);
  };
  const byHead = grouped(entrants, ({ head }) => head);
  keep((entrant) => byHead.get(entrant.head)?.[0] !== entrant && "it is a copy of another");
  const trained = entrants.flatMap((entrant) => entrant.trained ?? []);
  keep(
    ({ standings, tasks }) =>
      trained.some(
        (each) =>
          standings.some(({ harness }) => harness === each.champion) && [...each.tasks].some((task) => tasks.has(task)),
      ) && "it scored a champion on tasks that the champion was trained on",
  );
  const chosen = wanted ?? commonest(entrants.map((entrant) => entrant.suite));
  keep((entrant) => entrant.suite !== chosen && "it ran another suite, or another version of this one");
  keep(
    ({ simulated }) =>
      simulated && entrants.some((other) => !other.simulated) && "its model is simulated, and others' are not",
  );
  const tasks = entrants.some(({ scoredOn }) => scoredOn === chosen)
    ? chosen
    : commonest(entrants.map(({ scoredOn }) => scoredOn));
  keep(
    ({ scoredOn }) =>
      scoredOn !== tasks &&
      'it was scored on another part of the suite. "ralph compare" can try its champion against any harness',
  );

  const ranked = entrants
    .flatMap(({ dir, head, standings }) => standings.map((standing) => ({ dir, head, ...standing })))
    .sort(
      (a, b) =>
        b.rate - a.rate || (a.usdPerRun && b.usdPerRun ? a.usdPerRun - b.usdPerRun : a.tokensPerRun - b.tokensPerRun),
    )
    .map((standing, index) => ({ rank: index + 1, ...standing }));
  return { simulated: entrants.some(({ simulated }) => simulated), ranked, leftOut };
}

async function entrantAt(dir: string): Promise<Entrant | { reason: string }> {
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
      suite: printOf(identitiesIn(contract, blobs)),
      scoredOn: printOf(tasks),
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

const printOf = (identities: Iterable<string>): string => fingerprint([...new Set(identities)].sort());

/** The later one wins a tie. */
function commonest(values: readonly string[]): string | undefined {
  const alike = grouped(values, (value) => value);
  const times = (value: string) => alike.get(value)?.length ?? 0;
  return values.toSorted((a, b) => times(a) - times(b)).at(-1);
}
