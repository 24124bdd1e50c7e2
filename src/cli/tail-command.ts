import ndjson from "ndjson";
import { readChain, type SpineEvent } from "../../spine/chain.js";
import { SpineError } from "../../spine/error.js";
import { follow } from "../../spine/follow.js";
import { findExperimentFolder } from "../experiment/folder.js";
import { METHODS } from "../methods/registry.js";
import { isSimulated } from "../record/contract.js";
import { EventReader } from "../record/parse-event.js";
import { spineFile } from "../record/record.js";
import { describeEvent, type SpineHeader } from "../report/tail.js";
import { footer } from "../report/text.js";
import { type Arguments, flagsOf } from "../settings/arguments.js";
import { print, printJsonLine, printToStderr } from "./terminal.js";
import { TailFlags } from "./usage/settings.js";

export async function tail(argv: Arguments): Promise<void> {
  const flags = flagsOf(TailFlags, argv);
  const file = spineFile(findExperimentFolder(flags.dir));
  const lines = ndjson.stringify().on("data", printJsonLine);
  const ended = new AbortController();
  process.stdout.on("error", () => ended.abort());
  const reader = new EventReader();
  let header: SpineHeader = { simulated: false, method: undefined };
  let head = "";
  const note = (line: SpineEvent) => {
    head = line.hash;
    const started = line.seq === 1 ? reader.read(line).event : undefined;
    if (started?.type !== "experiment.started") return;
    const { contract } = started.data;
    header = { simulated: isSimulated(contract), method: METHODS.find(({ name }) => name === contract.method) };
  };
  const write = (line: SpineEvent) =>
    flags.json ? lines.write(line) : print([describeEvent(line, reader.read(line).event, header)]);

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
  (flags.json ? printToStderr : print)(footer(head, header.simulated));
}
