import { stripVTControlCharacters } from "node:util";
import type { Blobs } from "../../../spine/blobs.js";
import { excerpt } from "../../agents/excerpt.js";
import { episodeOf } from "../../record/episode.js";
import type { Events } from "../../record/events.js";
import { inert } from "../../report/inert.js";
import { readOr } from "../../report/source.js";

const MAX_LENGTH = 1500;
const FIRST_LINES = 5;
const LAST_LINES = 15;

/** What the agent said as its attempt ended, as short plain text. Null if it said nothing, or that cannot be read. */
export function lastWordsOf(worked: Events["attempt.worked"], blobs: Blobs): string | null {
  const said = readOr(
    // An agent that ran out of turns has no closing message, only what it said with its tool calls.
    () => blobs.text(worked.said).trim() || lastStepText(worked, blobs),
    () => "",
  );
  const lines = stripVTControlCharacters(said)
    .split("\n")
    .map((line) => line.trimEnd())
    // A progress bar redraws its line after each carriage return.
    .map((line) => line.slice(line.lastIndexOf("\r") + 1))
    .filter(Boolean);
  const cut = lines.length - FIRST_LINES - LAST_LINES;
  if (cut > 1) lines.splice(FIRST_LINES, cut, `[${cut} lines cut]`);
  return excerpt(inert(lines.join("\n")), MAX_LENGTH) || null;
}

const lastStepText = (last: Events["attempt.worked"], blobs: Blobs): string =>
  episodeOf({ last }, blobs)?.steps.findLast(({ text }) => text.trim())?.text ?? "";
