import { parseExpression } from "@babel/parser";
import { Refusal, refuse } from "./built-in.js";

export const MAX_EXPRESSION = 1000;

type Node = ReturnType<typeof parseExpression>;

const OPERATORS: Readonly<Record<string, (a: number, b: number) => number>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "**": (a, b) => a ** b,
};

const FUNCTIONS = new Map<string, (...values: number[]) => number>([
  ...(["abs", "sqrt", "exp", "min", "max"] as const).map((name) => [name, Math[name]] as const),
  ["ln", Math.log],
  ["round", (value = 0, places = 0) => Math.round(value * 10 ** places) / 10 ** places],
]);

/** The value of an arithmetic expression. It is parsed and walked, and never run. */
export function calculate(expression: string, variables: ReadonlyMap<string, number> = new Map()): number {
  const evaluate = (node: Node): number => {
    if (node.type === "NumericLiteral") return node.value;
    if (node.type === "Identifier") return variables.get(node.name) ?? refuse(`nothing is saved as ${node.name}`);
    if (node.type === "UnaryExpression" && "+-".includes(node.operator))
      return (node.operator === "-" ? -1 : 1) * evaluate(node.argument as Node);
    const operator = node.type === "BinaryExpression" && OPERATORS[node.operator];
    if (operator) return operator(evaluate(node.left as Node), evaluate(node.right as Node));
    const known =
      node.type === "CallExpression" && node.callee.type === "Identifier" && FUNCTIONS.get(node.callee.name);
    if (known) return known(...node.arguments.map((each) => evaluate(each as Node)));
    return refuse(`expected numbers without commas, + - * / ^, brackets and ${[...FUNCTIONS.keys()].join(", ")}`);
  };
  try {
    // JavaScript reads 010 as 8 and // as a comment, and refuses -2 ** 2 as unclear.
    if (/\/[/*]|<!--|-->/.test(expression)) refuse("there is no such operator");
    const text = expression
      .replaceAll("^", "**")
      .replaceAll(/(?<=^\s*|[(,]\s*)-/g, "0-")
      .replaceAll(/(?<![\w.])0+(?=\d)/g, "");
    const value = evaluate(parseExpression(text) as Node);
    return Number.isFinite(value) ? value : refuse("the result is not a finite number");
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal("this is no arithmetic expression");
  }
}
