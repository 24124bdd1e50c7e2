import type { Activity } from "../../record/activity/totals.js";
import { total } from "../../stats/sums.js";
import { type ReportedActivity, type Section, tabled, withLines } from "../document.js";
import { count, MAX_ROWS, percent } from "../text.js";

/** The sections on what agents with tools did, and on what the harness's text cost. */
export function activitySections(activity: ReportedActivity | null): Section[] {
  if (!activity) return [];
  const { groups, heldOutRuns } = activity;
  const hasSides = groups.length > 1;
  const table = (title: string, titles: string[], rowsOf: (group: Activity) => string[][], note: string) =>
    tabled(
      title,
      hasSides ? ["harness", ...titles] : titles,
      interleaved(groups.map((group) => rowsOf(group).map((row) => (hasSides ? [group.name, ...row] : row)))),
      note,
    );
  const read = total(groups.map(({ runs }) => runs));
  const unread = total(groups.map(({ unreadRuns }) => unreadRuns));
  const unreadNote = `${count(unread, "run")} cannot be read, as transcripts are withheld or damaged.`;
  if (read === 0) return withLines("Where the turns went", [unreadNote]);
  const scope = [
    `This and the tables on parts, skills, commands and files cover ${count(read, "run")}.`,
    ...(heldOutRuns > 0 ? [`They leave out ${count(heldOutRuns, "run")} on held-out tasks.`] : []),
    ...(unread > 0 ? [unreadNote] : []),
  ];
  const isPriced = groups.every(({ runs, spend }) => runs === 0 || spend.usd);
  return [
    ...turnsSection(groups, scope.join(" ")),
    ...table(
      "What each part's text cost",
      [
        "part",
        "runs",
        "calls",
        "tokens a call",
        isPriced ? "cost a run" : "tokens a run",
        `of ${isPriced ? "spend" : "input"}`,
      ],
      (group) => partRows(group, isPriced),
      `An estimate, from the calls whose request held the text, at four characters a token${isPriced ? " and with cached input at its own price" : ""}. It leaves out the work that a part causes.`,
    ),
    ...table(
      "Skills",
      ["skill", "offered", "opened"],
      ({ skills }) => skills.map(({ name, offered, opened }) => [name, inRuns(offered), inRuns(opened)]),
      "A skill is offered if a request listed it, and opened if the agent loaded its SKILL.md.",
    ),
    ...table(
      "Commands that failed most",
      ["command", "failed", "runs", "asked for by"],
      ({ failedCommands }) =>
        failedCommands.map(({ command, failures, uses, runs, toldBy }) => [
          command,
          `${failures} of ${uses}`,
          String(runs),
          toldBy.join(", "),
        ]),
      "The last column names the parts of the harness that tell the agent to run it. Tests that fail before a fix count too.",
    ),
    ...table(
      "Files read again",
      ["file", "repeats", "runs", "most reads in a run"],
      ({ rereadFiles }) =>
        rereadFiles.map(({ path, repeats, runs, mostReads }) => [path, ...[repeats, runs, mostReads].map(String)]),
      "A repeat reads the same lines in the same attempt, with no edit of the file in between.",
    ),
  ];
}

/** Text and Markdown show a table's first rows, so every group's first rows come before any group's later ones. */
function interleaved(groups: readonly string[][][]): string[][] {
  const share = Math.floor(MAX_ROWS / groups.length);
  return [...groups.flatMap((rows) => rows.slice(0, share)), ...groups.flatMap((rows) => rows.slice(share))];
}

const inRuns = (runs: number): string => (runs > 0 ? `in ${count(runs, "run")}` : "never");

const whole = (figure: number): string => Math.round(figure).toLocaleString("en-US");

/** A part's cost in one run is often far below a cent. */
const smallDollars = (usd: number): string =>
  `$${usd.toLocaleString("en-US", { minimumSignificantDigits: 2, maximumSignificantDigits: 2 })}`;

const partRows = ({ parts, spend }: Activity, isPriced: boolean): string[][] =>
  parts.map(({ name, runs, calls, tokens, usd }) => {
    if (calls === 0) return [name, "0", "0", "", "", ""];
    const [cost, share] =
      isPriced && usd !== null && spend.usd
        ? [smallDollars(usd / runs), usd / spend.usd]
        : [`${whole(tokens / runs)}${isPriced ? " tokens" : ""}`, tokens / spend.inputTokens];
    return [name, whole(runs), whole(calls), whole(tokens / calls), cost, percent(share)];
  });

const WORDS = {
  reading: "reading",
  searching: "searching",
  editing: "editing",
  running: "running commands",
  delegating: "subagents",
  planning: "planning",
  answering: "replying with no tool",
  other: "calling",
};

function turnsSection(groups: ReportedActivity["groups"], note: string): Section[] {
  const nameOf = ({ kind, tool }: Activity["turns"][number]) => `${WORDS[kind]} ${tool ?? ""}`.trim();
  const columns = groups.map(({ turns, runs }) => {
    const all = total(turns.map((each) => each.turns));
    return new Map(
      turns.map((each) => [nameOf(each), `${(each.turns / runs).toFixed(1)} (${percent(each.turns / all)})`]),
    );
  });
  const names = new Set(
    groups
      .flatMap(({ turns }) => turns)
      .sort((a, b) => b.turns - a.turns)
      .map(nameOf),
  );
  return tabled(
    "Where the turns went",
    ["", ...groups.map(({ name }) => (groups.length > 1 ? `${name}: turns a run` : "turns a run"))],
    [...names].map((name) => [name, ...columns.map((column) => column.get(name) ?? "0")]),
    note,
  );
}
