import { Judgement } from "../../shell/judge.js";
import type { Reading } from "../../shell/verdict.js";
import type { Blobs, DocRef } from "../../spine/blobs.js";

/** The judge's last run on the submission, in a stored judgement. */
export const lastReadingOf = (judgement: DocRef, blobs: Blobs): Reading | undefined =>
  blobs.getDoc(judgement, Judgement).readings.at(-1);
