// What the benchmarks share to print their tables as Markdown.

export const mean = (xs) => xs.reduce((a, b) => a + b, 0) / xs.length;
export const share = (items, holds) =>
  items.length > 0 ? `${(100 * mean(items.map((item) => (holds(item) ? 1 : 0)))).toFixed(1)}%` : "-";
export const points = (xs) => {
  if (xs.length < 2) return "-";
  const error = Math.sqrt(mean(xs.map((x) => (x - mean(xs)) ** 2)) / (xs.length - 1));
  return `${(100 * mean(xs)).toFixed(1)} ± ${(100 * error).toFixed(1)}`;
};
export const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
export const header = (...cells) => console.log(`\n| ${cells.join(" | ")} |\n|${"---|".repeat(cells.length)}`);
