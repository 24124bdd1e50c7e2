import * as z from "zod";
import { Fault } from "../../tasks/synthesis/fault.js";
import type { MineContract } from "./contract.js";
import { FaultQueue } from "./fault-queue.js";
import type { Mining } from "./mining.js";
import { Newest } from "./newest.js";

/** Makes faults in the newest commit, and keeps those that its tests notice, until the suite has enough. */
export async function synthesize(
  mining: Mining,
  { commit, faults, kinds, combinations }: NonNullable<MineContract["synthesis"]>,
): Promise<void> {
  const { lab, contract } = mining;
  const newest = await Newest.open(mining, commit);
  if ("dropped" in newest)
    return lab.at("newest").record({ kind: "candidate", id: commit.slice(0, 12), dropped: newest.dropped });

  const queue = new FaultQueue(lab.blobs.getDoc(faults, z.array(Fault)), kinds, new Set(combinations));
  while (mining.wanted > 0) {
    const tries = Array.from({ length: Math.min(contract.wave, mining.wanted) }, () => queue.next() ?? []).flat();
    if (tries.length === 0) return;
    const results = await lab.wave(tries, ({ fault, isWhole }) =>
      isWhole ? newest.tryWhole(fault) : newest.tryNarrowly(fault),
    );
    for (const [index, tried] of tries.entries()) {
      const result = results[index];
      const { id, kind } = tried.fault;
      queue.saw(tried, result);
      // A fault of a kind that is not wanted was tried as a part of a combination.
      if (result && ("dropped" in result || kinds.includes(kind))) await mining.settle(id, result, kind);
    }
  }
}
