/** Comparing the rows of two queries. A cell is a key that is equal where the values are. The given rows may never end. */

type Row = readonly string[];

/** The same distinct rows, with the columns in the same order. */
export function sameSet(gold: readonly Row[], given: Iterable<Row>): boolean {
  const wanted = new Set(gold.map((row) => JSON.stringify(row)));
  const seen = new Set<string>();
  for (const row of given) {
    const key = JSON.stringify(row);
    if (!wanted.has(key)) return false;
    seen.add(key);
  }
  return seen.size === wanted.size;
}

/** The same rows, each as often, under some order of the columns. */
export function sameBag(gold: readonly Row[], given: Iterable<Row>, isOrdered: boolean): boolean {
  const rows: Row[] = [];
  for (const row of given) if (rows.push(row) > gold.length) return false;
  if (rows.length !== gold.length || rows[0]?.length !== gold[0]?.length) return false;

  const columns = [...(gold[0] ?? []).keys()];
  const projected = (table: readonly Row[], some: readonly number[], inOrder = isOrdered) => {
    const keys = table.map((row) => JSON.stringify(some.map((column) => row[column])));
    return (inOrder ? keys : keys.sort()).join();
  };
  // Columns are matched one at a time, and of several that hold the very same cells only one is tried.
  const cells = columns.map((column) => projected(rows, [column], true));
  const extend = (chosen: readonly number[]): boolean => {
    if (chosen.length === columns.length) return true;
    const wanted = projected(gold, columns.slice(0, chosen.length + 1));
    const free = new Map(columns.filter((column) => !chosen.includes(column)).map((column) => [cells[column], column]));
    return [...free.values()].some(
      (next) => projected(rows, [...chosen, next]) === wanted && extend([...chosen, next]),
    );
  };
  return extend([]);
}
