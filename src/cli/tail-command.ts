import ndjson from "ndjson";
import * as z from "zod";
import { readChain, type SpineEvent } from "../../spine/chain.js";
import { SpineError } from "../../spine/error.js";
import { follow } from "../../spine/follow.js";
import { findFolder } from "../experiment/folder.js";
import { isSimulated } from "../record/contract.js";
import { parseEvent } from "../record/events.js";
import { spineFile } from "../record/record.js";
import { describeEvent } from "../report/tail.js";
import { footer } from "../report/text.js";
import { type Arguments, flagsOf, Reader } from "./arguments.js";
import { print, printJsonLine, tell } from "./terminal.js";

export async function tail(argv: Arguments): Promise<void> {
  const flags = flagsOf(Reader.extend({ lines: z.int().min(0).default(20), follow: z.boolean().default(false) }), argv);
  const file = spineFile(findFolder(flags.dir));
  const lines = ndjson.stringify().on("data", printJsonLine);
  const ended = new AbortController();
  process.stdout.on("error", () => ended.abort());
  let simulated = false;
  let head = "";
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
  (flags.json ? tell : print)(footer(head, simulated));
}
