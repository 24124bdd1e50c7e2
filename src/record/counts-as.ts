/** What each outcome of a run counts as. The report's page bundles this file, so it imports nothing. */
export const COUNTS_AS = {
  green: "pass",
  red: "failure",
  stalled: "failure",
  "over-budget": "failure",
  impeded: "failure",
  "invalid-harness": "failure",
  /** The task has only checks. The run is evidence about those, and none about greens. */
  unjudged: "neither",
  "judge-fault": "no evidence",
  "provider-fault": "no evidence",
  interrupted: "no evidence",
} as const;
