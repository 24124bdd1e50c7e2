import ndjson from "ndjson";
import * as z from "zod";
import { readChain, type SpineEvent } from "../../spine/chain.js";
import { SpineError } from "../../spine/error.js";
import { follow } from "../../spine/follow.js";
import { verify } from "../../spine/verify.js";
import { withheldIn } from "../../spine/withheld.js";
import { findFolder } from "../lab/folder.js";
import { isSimulated } from "../record/contract.js";
import { parseEvent } from "../record/events.js";
import { ExperimentRecord, spineFile, withRuns } from "../record/record.js";
import { outcomeOf } from "../record/runs.js";
import { describeWithheld } from "../report/redact.js";
import { isAskedAt, type Scene, scenesOf, selectRuns } from "../report/show.js";
import { describeEvent } from "../report/tail.js";
import { count, indented, oneLine, SIMULATED, table, typed } from "../report/text.js";
import { type Arguments, flagsOf } from "./arguments.js";
import { EXIT } from "./main.js";
import { print, printJson, tell } from "./terminal.js";

const Reader = z.object({ dir: z.string().optional(), json: z.boolean().default(false) });

export function verifySpine(argv: Arguments): void {
  const Head = z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^[0-9a-f]{64}$/, "expected the 64 hex characters that were printed");
  const { dir: given, json, head } = flagsOf(Reader.extend({ head: Head.optional() }), argv);
  const dir = findFolder(given);
  const file = spineFile(dir);
  const result = verify(dir, head);
  const withheld = result.ok ? withheldIn(dir) : undefined;
  if (json) printJson({ dir, ...result, withheld: withheld && { ...withheld, blobs: withheld.blobs.length } });
  else if (result.ok)
    print([
      `ok: ${count(result.events, "event")} ${withheld ? "" : "and their blobs "}are intact${head ? ", and end in the given head" : ""}.`,
      ...(withheld ? [describeWithheld([withheld])] : []),
      `head ${result.head}`,
    ]);
  else print([`damaged: ${file}, line ${result.line}: ${result.reason}.`]);
  process.exitCode = result.ok ? EXIT.done : EXIT.no;
}

export function show(argv: Arguments): void {
  const { dir, json, run: name } = flagsOf(Reader.extend({ run: z.string().optional() }), argv);
  const record = withRuns(ExperimentRecord.read(findFolder(dir)));
  const simulated = isSimulated(record.contract);
  const runs = selectRuns(record, name);
  const [run] = runs;
  const footer = [...(simulated ? [SIMULATED] : []), `head ${record.head}`];
  const common = { dir: record.dir, head: record.head, simulated };
  const asked =
    name !== undefined && run?.place !== name && isAskedAt(record, name)
      ? scenesOf(record, { place: name })
      : undefined;
  if (asked || !run || runs.length > 1) {
    const rows = runs.map((each) => ({ place: each.place, task: each.task, outcome: outcomeOf(each) }));
    if (json) printJson({ ...common, runs: rows, scenes: asked });
    else
      print([
        ...(asked ? [oneLine(name ?? ""), ...linesOf(asked), ""] : []),
        `${count(runs.length, "run")}.${run ? ` Show one with: spine show ${typed(record.dir)} --run PLACE` : ""}`,
        ...table(rows.map(Object.values)),
        ...footer,
      ]);
    return;
  }
  const [{ place, task, reason }, outcome] = [run, outcomeOf(run)];
  const scenes = scenesOf(record, run);
  const title = oneLine(`${place}${task && `, task ${task}`}: ${outcome}${reason ? ` (${reason})` : ""}`);
  if (json) printJson({ ...common, place, task, outcome, reason, scenes });
  else print([title, ...linesOf(scenes), "", ...footer]);
}

const linesOf = (scenes: readonly Scene[]): string[] =>
  scenes.flatMap(({ attempt, title, text }) => [
    "",
    oneLine(`== ${attempt ? `attempt ${attempt}: ` : ""}${title}`),
    ...(text ? [indented(text)] : []),
  ]);

export async function tail(argv: Arguments): Promise<void> {
  const flags = flagsOf(Reader.extend({ lines: z.int().min(0).default(20), follow: z.boolean().default(false) }), argv);
  const file = spineFile(findFolder(flags.dir));
  const lines = ndjson.stringify();
  lines.pipe(process.stdout);
  const ended = new AbortController();
  process.stdout.on("error", () => ended.abort());
  let [simulated, head] = [false, ""];
  const note = (event: SpineEvent) => {
    const started = event.seq === 1 ? parseEvent(event) : undefined;
    if (started?.type === "experiment.started") simulated = isSimulated(started.data.contract);
    head = event.hash;
  };
  const write = (event: SpineEvent) => (flags.json ? lines.write(event) : print([describeEvent(event, simulated)]));

  let last: SpineEvent[] = [];
  const end = readChain(file, (event) => {
    note(event);
    if (last.push(event) > 2 * flags.lines + 1) last = last.slice(-flags.lines - 1);
  });
  last.slice(Math.max(0, last.length - flags.lines)).forEach(write);
  if (end.damage) throw new SpineError("damaged", `${file}, line ${end.damage.line}: ${end.damage.reason}`);
  if (flags.follow && last.at(-1)?.type !== "experiment.ended") {
    const onEvent = (event: SpineEvent) => {
      note(event);
      write(event);
      if (event.type === "experiment.ended") ended.abort();
    };
    await follow(file, end, onEvent, ended.signal);
  }
  (flags.json ? tell : print)([...(simulated ? [SIMULATED] : []), `head ${head}`]);
}
