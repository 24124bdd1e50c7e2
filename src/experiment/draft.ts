import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { removeFolder } from "../../shell/folder.js";
import { Blobs } from "../../spine/blobs.js";
import { Writer } from "../../spine/writer.js";
import type { KeyFingerprint } from "../models/key-fingerprints.js";
import { CELLS_FOLDER, type Contract, type Drafted, type Model, modelsOf } from "../record/contract.js";
import { FORMAT } from "../record/parse-event.js";
import { requireKeysAndClis } from "../runners/requirements.js";
import { JUDGE_VERSION } from "../tasks/judge-rules.js";
import { makeFolder } from "./folder.js";
import { type KernelMethod, methodFor } from "./method.js";
import { refuseKeys } from "./refuse-keys.js";

/** An experiment that a command has asked for, before its contract is frozen. */
export interface ExperimentDraft<C extends Contract = Contract> {
  readonly name: string;
  build(context: DraftContext): Promise<Drafted<C>>;
}

/** What building a contract needs: the new experiment's folder, its blobs and the registry. */
export interface DraftContext {
  readonly dir: string;
  readonly blobs: Blobs;
  /** The registry, by which earlier experiments are read. */
  readonly methods: readonly KernelMethod[];
  /** Undefined in a dry run, which starts nothing. */
  readonly interrupt?: AbortSignal;
  /** Workers will run it, so this machine needs no key and no CLI. */
  readonly isQueued?: boolean;
  /** Asks the running workers for their keys' fingerprints, so that those keys are not recorded either. */
  readonly workersKeys?: ((models: readonly Model[]) => Promise<KeyFingerprint[]>) | undefined;
}

/** The whole contract. Whatever is wrong with the input is found here, before anything is spent. */
export async function contractOf<C extends Contract>(draft: ExperimentDraft<C>, context: DraftContext): Promise<C> {
  const drafted: Drafted = await draft.build(context);
  const method = methodFor(context.methods, drafted);
  const policy = method.policy?.runs?.(drafted) ?? {};
  const contract = method.contract.parse({ ...drafted, version: method.version, judgeVersion: JUDGE_VERSION, policy });
  if (!context.isQueued) requireKeysAndClis(contract);
  const workersKeys = (await context.workersKeys?.(modelsOf(contract))) ?? [];
  refuseKeys(contract, method.policy?.otherHarnesses?.(contract) ?? [], context.blobs, workersKeys);
  return contract as C;
}

/** Validates everything, and gives the contract to `describe`. Nothing is kept. */
export async function dryRun<T>(
  draft: ExperimentDraft,
  options: Pick<DraftContext, "methods" | "isQueued">,
  describe: (contract: Contract, blobs: Blobs, dir: string) => T,
): Promise<T> {
  const dir = mkdtempSync(join(tmpdir(), "ralph-dry-"));
  try {
    const blobs = new Blobs(dir, "write");
    return describe(await contractOf(draft, { ...options, dir, blobs }), blobs, dir);
  } finally {
    removeFolder(dir);
  }
}

/** Freezes a child experiment's contract in its folder, and runs nothing. A resume starts it. */
export async function prepareChild<C extends Contract>(
  draft: ExperimentDraft<C>,
  name: string,
  parent: DraftContext,
): Promise<{ contract: C; start: string }> {
  const { dir } = makeFolder(join(parent.dir, CELLS_FOLDER, name), draft.name);
  const writer = await Writer.open(dir, () => {});
  try {
    const contract = await contractOf(draft, { ...parent, dir, blobs: writer.blobs });
    const { hash } = await writer.append("experiment.started", { format: FORMAT, contract });
    return { contract, start: hash };
  } finally {
    await writer.close();
  }
}
