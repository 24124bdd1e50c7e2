import { textsOf } from "../../harness/edits.js";
import type { Lab } from "../../lab/lab.js";
import { Draws } from "../../stats/draws.js";
import { CitationsRead } from "./decisions.js";
import { gatherEvidence } from "./evidence/digest.js";
import { leadOfDigest } from "./evidence/failing-calls.js";
import { citedTasks } from "./evidence/names.js";
import type { Proposal } from "./proposals.js";
import { proposer } from "./proposer.js";
import type { Turn } from "./turn.js";

const NO_REPLY = { layer: "", cause: "", edits: [], evidence: [], flips: [], risks: [] };

/** Asks for a proposal in one model call, on a digest of the champion's train runs. */
export async function askInOneCall(lab: Lab, turn: Turn): Promise<Proposal> {
  const { contract, training, champion, earlier, sizes, isRewrite } = turn;
  const { blobs } = lab;
  const failingCalls = leadOfDigest(champion, contract, blobs);
  const evidence = gatherEvidence(champion, {
    training,
    contract,
    size: sizes.evidence - failingCalls.length,
    store: blobs,
    draws: new Draws(contract.seed, "evidence", earlier.length),
  });
  const answer = await lab.askRole(
    proposer({
      contract,
      texts: textsOf(champion.harness, blobs),
      failingCalls,
      evidence: evidence.text,
      earlier,
      sizes,
      isRewrite,
      tokensPerRun: champion.tokensPerRun,
    }),
  );
  const { layer, cause, edits, ...named } = answer.ok ? answer.value : NO_REPLY;
  const cited = await lab.step(CitationsRead, () => citedTasks(named, evidence.tasks));
  return { layer, cause, edits, ...cited, error: answer.ok ? undefined : answer.error };
}
