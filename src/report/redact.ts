import { closeSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Blobs } from "../../spine/blobs.js";
import { link, readChain, SPINE_FILE, type SpineEvent, START } from "../../spine/chain.js";
import { REFERENCE } from "../../spine/references.js";
import { WITHHELD_FILE, type Withheld } from "../../spine/withheld.js";
import { methodNameIn } from "../experiment/folder.js";
import type { KernelMethod } from "../experiment/method.js";
import { Part } from "../harness/parts.js";
import { type Events, SCHEMAS } from "../record/events.js";
import { validAt } from "../record/parse-event.js";
import { total } from "../stats/sums.js";
import { count } from "./text.js";

type Data = SpineEvent["data"];

const BLANK = "(withheld)";

/** The fields, at any depth of an event, in which a model, a judge or a provider may have quoted code or gold. */
const FREE_TEXT: { readonly [T in keyof Events]?: readonly string[] } = {
  "experiment.started": ["command", "extra", "params", "fix", "excuse", "names"],
  "experiment.ended": ["reason"],
  "lease.lost": ["reason"],

  "tool.used": ["tool"],
  "layer.acted": ["tool"],
  "decision.made": ["layer", "text", "cause", "detail", "evidence", "problem", "problems", "failure", "json", "names"],

  "attempt.worked": ["fault"],
  "tree.judged": ["names", "fault"],
  "attempt.judged": ["names"],
  "run.stopped": ["reason"],
  "run.ended": ["names", "reason"],
  "harness.revised": ["refused"],
  "role.answered": ["error"],
  "monitor.ruled": ["reason"],
  "signal.raised": ["reason", "lost", "text", "counts"],

  "call.ended": ["problem"],
};

/**
 * Writes a copy with no blob but those that its method keeps, and with the chain's free texts blanked. Where there was none to
 * blank, the chain is the same to the byte. The caller must have verified the original.
 */
export async function redact(
  dir: string,
  to: string,
  methods: readonly KernelMethod[],
): Promise<Withheld & { head: string }> {
  const steps = methods.find(({ name }) => name === methodNameIn(dir))?.steps ?? [];
  const from = new Blobs(dir, "read");
  const blobs = new Blobs(to, "write");
  const named = new Set<string>();
  const kept = new Set<string>();
  let head = START.head;
  let texts = 0;
  let parts = 0;
  const blanked = (value: unknown, fields: readonly string[], isFree: boolean): unknown => {
    if (typeof value === "string" && isFree && value !== "") {
      texts += 1;
      return BLANK;
    }
    if (Array.isArray(value)) return value.map((each) => blanked(each, fields, isFree));
    if (typeof value !== "object" || value === null) return value;
    // A part is named by its heading, or by the start of its own text.
    if (isQuotingPart(value)) {
      texts += 1;
      parts += 1;
      return { ...value, name: `${value.kind} ${parts} ${BLANK}` };
    }
    // If a free-text field is an object, its keys may be text too, so it is emptied. A coded reason is kept, as its
    // quoted text is in fields of its own.
    if (isFree && !(fields.includes("text") && isReason(value)) && Object.keys(value).length > 0) {
      texts += 1;
      return {};
    }
    // A verdict's reason and evidence, and a dropped edit's reason, are each one of a few fixed words. A tool or a
    // layer that a model made up may be any text, and one that is a plain name stays.
    const isName = (key: string, each: unknown) =>
      (key === "tool" || key === "layer") && /^[a-z_][\w-]{0,63}$/i.test(String(each));
    const isFixedWord = (key: string) =>
      "green" in value ? key === "reason" || key === "evidence" : key === "reason" && "path" in value;
    const isText = (key: string) => fields.includes(key) && !isFixedWord(key);
    return Object.fromEntries(
      Object.entries(value).map(([key, each]) => [key, blanked(each, fields, isText(key) && !isName(key, each))]),
    );
  };

  // A step that no definition declares is a user's own, and any of its values may be an answer.
  const whollyBlanked = ({ key, ...result }: Data): Data => {
    texts += Object.keys(result).length;
    return { key, ...Object.fromEntries(Object.keys(result).map((field) => [field, BLANK])) };
  };

  const copy = openSync(join(to, SPINE_FILE), "wx");
  const original = readChain(join(dir, SPINE_FILE), (event) => {
    const step = steps.find(({ name }) => name === event.type);
    for (const ref of step?.keptBlobs?.(validAt(event.seq, event.type, step.schema, event.data)) ?? [])
      kept.add(blobs.put(from.get(ref)).blob);
    const data =
      step || Object.hasOwn(SCHEMAS, event.type)
        ? (blanked(event.data, step?.freeText ?? FREE_TEXT[event.type as keyof Events] ?? [], false) as Data)
        : whollyBlanked(event.data);
    const line = link(head, { ...event, data });
    for (const [, , blob = ""] of line.matchAll(REFERENCE)) named.add(blob);
    writeFileSync(copy, `${line}\n`);
    head = JSON.parse(line).hash;
  });
  closeSync(copy);
  await blobs.sync();
  const withheld = { from: original.head, texts, blobs: [...named].filter((blob) => !kept.has(blob)).sort() };
  writeFileSync(join(to, WITHHELD_FILE), `${JSON.stringify(withheld)}\n`);
  return { ...withheld, head };
}

function isQuotingPart(value: object): value is Part {
  const kind = "tokens" in value ? Part.safeParse(value).data?.kind : undefined;
  return kind === "section" || kind === "rule";
}

/** Says what a redacted copy withholds. `parts` has the experiment first, and then its cells. */
export function describeWithheld(parts: readonly Withheld[]): string {
  const blobs = total(parts.map((part) => part.blobs.length));
  const texts = total(parts.map((part) => part.texts));
  return [
    `This is a redacted copy. Withheld: the tasks with their gold, the harnesses, the changes, the transcripts and the judge's output (${count(blobs, "blob")}).`,
    ...(texts > 0 ? [`Blanked: ${count(texts, "text")} on the chain, such as test names, rules and reasons.`] : []),
    ...(parts[0]?.texts ? [`So its head differs from the original's, which it gives as ${parts[0].from}.`] : []),
  ].join(" ");
}

const isReason = (value: object): boolean => "code" in value && /^[a-z][a-z\d-]*$/.test(String(value.code));
