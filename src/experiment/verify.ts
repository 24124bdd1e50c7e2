import { basename } from "node:path";
import { SpineError } from "../../spine/error.js";
import { examine, type Verification, verify } from "../../spine/verify.js";
import { withheldIn } from "../../spine/withheld.js";
import { CELLS_FOLDER, childrenOf } from "../record/contract.js";
import { ExperimentRecord, spineFile } from "../record/record.js";
import { childFoldersIn, endedChildren, isRegistered } from "./children.js";
import { methodNameIn } from "./folder.js";
import { checkEvents, type KernelMethod } from "./method.js";

export interface Readable {
  readonly record: ExperimentRecord;
  readonly damage: string | undefined;
}

/** The events up to the first damaged line. A torn last line is no damage: a kill leaves one, and so does a writer at work. */
export function readUpToDamage(dir: string, methods: readonly KernelMethod[]): Readable {
  spineFile(dir);
  const record = new ExperimentRecord(dir);
  try {
    const verified = examine(dir, undefined, (event) => record.add(event));
    withheldIn(dir); // It throws if the list is malformed.
    if (!verified.ok && !(verified.isTorn && verified.events > 0))
      return { record, damage: `line ${verified.line}: ${verified.reason}` };
    checkEvents(methods, record);
    return { record, damage: undefined };
  } catch (error) {
    if (!(error instanceof SpineError)) throw error;
    return { record, damage: error.message };
  }
}

/** An experiment's children by name, as far as the first that is missing, damaged, or not the one on record. */
export function readChildren(record: ExperimentRecord, methods: readonly KernelMethod[]) {
  const children = new Map<string, ExperimentRecord>();
  const folders = childFoldersIn(record.dir);
  const ended = endedChildren(methods, record);
  // A redacted child has other hashes. It was checked when it was copied.
  const isRedacted = withheldIn(record.dir) !== undefined;
  for (const { name } of childrenOf(record.contract)) {
    const copy = ended.find((each) => each.name === name);
    const damaged = (why: string) => ({
      children,
      damage: { line: copy?.line ?? 1, reason: `${CELLS_FOLDER}/${name}${why}` },
    });
    const folder = folders.find((each) => basename(each) === name);
    const child = folder ? readUpToDamage(folder, methods) : undefined;
    if (!child || child.damage) return damaged(`: ${child?.damage ?? "it is missing"}`);
    if (!isRedacted && !(copy?.isHeldBy(child.record) ?? isRegistered(record, name, child.record)))
      return damaged(" is not the experiment that was recorded");
    children.set(name, child.record);
  }
  return { children, damage: undefined };
}

/** Checks the chain and every blob, of any spine, and those of an experiment's children. */
export function verifyWithChildren(
  dir: string,
  head: string | undefined,
  methods: readonly KernelMethod[],
): Verification {
  spineFile(dir);
  const own = verify(dir, head);
  const name = methodNameIn(dir);
  if (!own.ok || !methods.some((method) => method.name === name && method.policy?.endedChildren)) return own;
  const { damage } = readChildren(ExperimentRecord.read(dir), methods);
  return damage ? { ...own, ok: false, ...damage } : own;
}
