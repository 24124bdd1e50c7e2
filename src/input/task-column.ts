import { InputError } from "./error.js";

interface Column {
  readonly at: number;
  readonly title: string;
}

interface TaskColumn extends Column {
  /** A later column whose names repeat while this one's do not. It may be the real task, with a row for each trial. */
  readonly rival?: Column | undefined;
}

/** Titles that say that a column names the task, the surest first. */
const TASK_TITLES = [
  /^tasks?(id|name)?$/,
  /^(instance|problem)(id|name)?$/,
  /^(question|test|case|testcase|item)(id|name)$/,
];
/** What pandas, R and people call the number of a row. */
const INDEX_TITLE = /^(|unnamed\d+|index|idx|level0|x1?|v1|1|row(id|number)?|no|nr|n)$/;
const TRIAL_TITLE = /^(trial|seed|run|attempt|repeat|rep|repetition|replicate|epoch|iteration)(id|no|number|index)?$/;
/** Titles of columns that say something about a task or a run, but do not name it. */
const DETAIL_TITLE =
  /^(category|group|repo|repository|suite|split|difficulty|language|type|tags?|model|date|timestamp|notes?|comments?|errors?)$/;
/** These words are also parts of other titles, such as `runtime_test`, so they count only above numbers. */
const MEASURE_TITLE = /cost|usd|tokens|seconds|duration|time|turns|steps/;
const RESULT = /^(|[01]|0?[.,]\d+|1[.,]0+|[\d.,]+ ?%|true|false|yes|no|pass(ed)?|fail(ed)?|green|red|(un)?resolved)$/i;

export const describeColumn = ({ at, title }: Column): string => (title ? `the column "${title}"` : `column ${at + 1}`);

/**
 * The column of a table of results that names the task. Taking a row's number for it would count the trials of one task
 * as independent evidence.
 */
export function taskColumnAmong(
  columns: readonly Column[],
  rows: readonly (readonly string[])[],
  file: string,
): TaskColumn {
  const nameOf = ({ title }: Column) => title.toLowerCase().replaceAll(/[^\p{L}\p{N}]/gu, "");
  const every = ({ at }: Column, isSo: (cell: string) => boolean) => rows.every((cells) => isSo(cells[at] ?? ""));
  const distinct = ({ at }: Column) => new Set(rows.map((cells) => cells[at])).size;
  const isWhole = (column: Column) => every(column, (cell) => /^\d+([.,]0+)?$/.test(cell));
  const isMeasure = (column: Column) =>
    MEASURE_TITLE.test(nameOf(column)) && !every(column, (cell) => !/^[^\p{L}\d]*\d/u.test(cell));
  const refuse = (problem: string): never => {
    throw new InputError(`${file}: ${problem}. Give the column that names the task the title "task".`);
  };

  const filled = columns.filter((column) => !every(column, (cell) => cell === ""));
  const [titled] = TASK_TITLES.flatMap((title) => filled.filter((column) => title.test(nameOf(column))));
  if (titled) return titled;
  const emptied = columns.find((column) => TASK_TITLES[0]?.test(nameOf(column)));
  if (emptied) return refuse(`${describeColumn(emptied)} is empty in every row, so no task is named`);

  const indexes = filled.filter((column) => INDEX_TITLE.test(nameOf(column)) && isWhole(column));
  const trials = filled.filter((column) => TRIAL_TITLE.test(nameOf(column)));
  const rest = filled.filter((column) => !indexes.includes(column) && !trials.includes(column));
  const names = rest.filter(
    (column) => !DETAIL_TITLE.test(nameOf(column)) && !isMeasure(column) && !every(column, (cell) => RESULT.test(cell)),
  );
  const [first, ...later] = names.filter((column) => distinct(column) > 1);
  if (first) {
    const repeats = (column: Column) => distinct(column) < rows.length;
    return { ...first, rival: repeats(first) ? undefined : later.find(repeats) };
  }
  const [index] = indexes;
  const [trial] = trials;
  if (index && trial && distinct(index) === rows.length)
    return refuse(`${describeColumn(index)} numbers the rows, and ${describeColumn(trial)} says that some are trials`);
  const only = names[0] ?? index ?? rest.find(({ at }) => at === 0);
  return only ?? refuse("the first column must name the task, if no other does");
}
