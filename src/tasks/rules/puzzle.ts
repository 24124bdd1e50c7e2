import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { matching } from "./rule.js";

const Rows = z.array(z.array(z.int()));
type Rows = z.infer<typeof Rows>;
const Cell = z.tuple([z.int(), z.int()]);
const Digits = z.string().regex(/^-?\d+$/);

const Gold = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("integer"), answer: Digits, modulo: z.int().positive().optional() }),
  z.strictObject({ kind: z.literal("integers"), answer: z.array(Digits).min(1) }),
  z.strictObject({ kind: z.literal("object"), answer: z.record(z.string(), z.unknown()) }),
  z.strictObject({ kind: z.literal("position"), answer: z.string().min(1) }),
  z.strictObject({ kind: z.enum(["blocks", "hanoi"]), from: Rows, to: Rows }),
  z.strictObject({ kind: z.literal("sudoku"), grid: Rows }),
  z.strictObject({
    kind: z.literal("sokoban"),
    walls: z.array(Cell),
    boxes: z.array(Cell),
    goals: z.array(Cell),
    player: Cell,
  }),
]);
type Gold = z.infer<typeof Gold>;

/** Checks what follows a reply's last "solution =", or without one the whole reply, by LongCoT's rules. */
export const puzzle = matching(Gold, (reply, gold) => {
  const text = reply.split(/solution\s*=\s*/i).at(-1) ?? "";
  switch (gold.kind) {
    case "integer": {
      const [found] = /-?\d{1,1000}/.exec(text) ?? [];
      const gap = found === undefined ? undefined : BigInt(found) - BigInt(gold.answer);
      return gap !== undefined && (gold.modulo ? gap % BigInt(gold.modulo) : gap) === 0n;
    }
    case "integers":
      return isDeepStrictEqual((/\[[\s\d,-]+\]/.exec(text)?.[0] ?? text).match(/-?\d+/g), gold.answer);
    case "object":
      return isDeepStrictEqual(valuesIn(text, "{}").at(-1), gold.answer);
    case "position":
      return /(?:[pnbrqk1-8]{1,8}\/){7}[pnbrqk1-8]+/i.exec(text)?.[0] === gold.answer.split(" ")[0];
    case "blocks":
    case "hanoi":
      return restacks(rowsIn(text), gold);
    case "sudoku":
      return completes(rowsIn(text) ?? [], gold.grid);
    case "sokoban":
      return pushesHome(/\b[UDLR]+\b(?:[UDLR\s,"']*[UDLR]\b)?/.exec(text)?.[0].match(/[UDLR]/g) ?? [], gold);
  }
});

/** The JSON values that stand between outermost pairs of these brackets. */
function valuesIn(text: string, [open, close]: string): unknown[] {
  const values: unknown[] = [];
  let depth = 0;
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    if (text[at] === open && depth++ === 0) start = at;
    if (text[at] !== close || depth === 0 || --depth > 0) continue;
    try {
      values.push(JSON.parse(text.slice(start, at + 1)));
    } catch {} // Prose has brackets too.
  }
  return values;
}

const rowsIn = (text: string): Rows | undefined =>
  valuesIn(text, "[]")
    .map((value) => Rows.safeParse(value).data)
    .find(Boolean);

/** A move is [piece, from, to]. Only a top piece moves, and in Hanoi only onto a larger one. */
function restacks(moves: Rows | undefined, { kind, from, to }: Extract<Gold, { from: Rows }>): boolean {
  const stacks = from.map((stack) => [...stack]);
  const make = ([piece = 0, source = -1, target = -1, ...more]: number[]) => {
    const taken = stacks[source]?.pop();
    const onto = stacks[target];
    if (!onto || taken !== piece || more.length > 0) return false;
    if (kind === "hanoi" && (onto.at(-1) ?? Infinity) < piece) return false;
    onto.push(piece);
    return true;
  };
  return (moves?.every(make) ?? false) && isDeepStrictEqual(stacks, to);
}

function completes(rows: Rows, clues: Rows): boolean {
  const side = clues.length;
  const box = Math.sqrt(clues.length);
  if (rows.length !== side || rows.some((row) => row.length !== side)) return false;
  const seen = new Set<string>();
  return rows.every((digits, row) =>
    digits.every((digit, column) => {
      const houses = [`row ${row}`, `column ${column}`, `box ${Math.floor(row / box)} ${Math.floor(column / box)}`];
      const isNew = houses.every((house) => seen.size < seen.add(`${house}: ${digit}`).size);
      return isNew && digit >= 1 && digit <= side && digit === (clues[row]?.[column] || digit);
    }),
  );
}

const STEPS: Readonly<Record<string, [number, number]>> = { U: [-1, 0], D: [1, 0], L: [0, -1], R: [0, 1] };

/** A move into a wall, or a push that is blocked, fails the whole solution. */
function pushesHome(moves: readonly string[], gold: Extract<Gold, { kind: "sokoban" }>): boolean {
  const walls = new Set(gold.walls.map(String));
  const boxes = new Set(gold.boxes.map(String));
  let [row, column] = gold.player;
  for (const move of moves) {
    const [down = 0, right = 0] = STEPS[move] ?? [];
    row += down;
    column += right;
    const here = `${row},${column}`;
    const beyond = `${row + down},${column + right}`;
    if (walls.has(here) || (boxes.has(here) && (walls.has(beyond) || boxes.has(beyond)))) return false;
    if (boxes.delete(here)) boxes.add(beyond);
  }
  return gold.goals.every((goal) => boxes.has(String(goal)));
}
