import type { Language } from "../../../shell/suspicions/tokens.js";
import { docstringOf } from "../syntax/definitions.js";
import { childrenOf, descendantsOf, type Node } from "../syntax/parse.js";
import type { SEEDED_KINDS, TextEdit } from "./fault.js";
import { removalOf } from "./removal.js";

/** The small faults that can be seeded in a function's body. Each leaves code that a person might have written. */

type Kind = (typeof SEEDED_KINDS)[number];
type Mutation = TextEdit & { readonly kind: Kind };

const PAIRS: Readonly<Record<"condition" | "bound" | "operator", readonly (readonly [string, string])[]>> = {
  condition: [
    ["==", "!="],
    ["===", "!=="],
    ["is", "is not"],
    ["in", "not in"],
    ["&&", "||"],
    ["and", "or"],
  ],
  bound: [
    ["<", "<="],
    [">", ">="],
    ["..", "..="],
  ],
  operator: [
    ["+", "-"],
    ["*", "/"],
    ["+=", "-="],
  ],
};
const OPPOSITES = new Map(
  Object.entries(PAIRS).flatMap(([kind, pairs]) =>
    pairs.flatMap(
      ([a, b]) =>
        [
          [a, { kind: kind as Kind, text: b }],
          [b, { kind: kind as Kind, text: a }],
        ] as const,
    ),
  ),
);

const OPERATIONS = [
  "binary_expression",
  "binary_operator",
  "boolean_operator",
  "comparison_operator",
  "range_expression",
  "augmented_assignment",
  "augmented_assignment_expression",
  "compound_assignment_expr",
  "assignment_statement",
];
const CALLS = ["call", "call_expression"];
const PLAIN_VALUES = ["identifier", "attribute", "member_expression", "selector_expression", "field_expression"];
const IFS = ["if_statement", "if_expression", "elif_clause"];

const replacing = (node: Node, text: string, kind: Kind): Mutation => ({
  start: node.startIndex,
  end: node.endIndex,
  text,
  kind,
});

export function mutationsIn(body: Node, text: string, language: Language): Mutation[] {
  const all = (types: readonly string[]) => descendantsOf(body, types).filter((node) => !node.hasError);
  return [
    ...all(OPERATIONS).flatMap((node) => swappedOperators(node, language)),
    ...all(IFS).flatMap((node) => negatedCondition(node, language)),
    ...all(["integer", "number", "int_literal", "integer_literal"]).flatMap(offByOne),
    ...all(["argument_list", "arguments"]).flatMap(swappedArguments),
    ...all(["expression_statement", "assignment_statement", "inc_statement", "if_statement"])
      .filter((node) => canBeLost(node) && node.id !== docstringOf(node.parent ?? undefined)?.id)
      .flatMap((node) => removalOf(node, text) ?? [])
      .map((edit): Mutation => ({ ...edit, kind: "statement" })),
  ];
}

function swappedOperators(node: Node, language: Language): Mutation[] {
  if (childrenOf(node).length < 2) return [];
  // To subtract from a text is a crash or a compiler's error, and no subtle fault.
  const hasText = childrenOf(node).some(({ type }) => type.includes("string"));
  return node.children.flatMap((operator) => {
    const opposite = operator && !operator.isNamed ? OPPOSITES.get(operator.type) : undefined;
    const isValid = opposite?.kind === "operator" ? !hasText : language === "python" || operator?.type !== "in";
    return operator && opposite && isValid ? replacing(operator, opposite.text, opposite.kind) : [];
  });
}

function negatedCondition(node: Node, language: Language): Mutation[] {
  const given = node.childForFieldName("condition");
  const condition = given?.type === "parenthesized_expression" ? childrenOf(given)[0] : given;
  if (!condition) return [];
  const [, operand] =
    condition.type === "not_operator" || condition.type === "unary_expression"
      ? (/^(?:not\s+|!)([^(!].*)$/s.exec(condition.text) ?? [])
      : [];
  if (operand) return [replacing(condition, operand, "condition")];
  const isSimple = [...PLAIN_VALUES, ...CALLS].includes(condition.type);
  return isSimple
    ? [replacing(condition, `${language === "python" ? "not " : "!"}${condition.text}`, "condition")]
    : [];
}

function offByOne(node: Node): Mutation[] {
  const { text, parent } = node;
  const isBound = /^(binary_|comparison_|slice|subscript|index_|range_)/.test(parent?.type ?? "");
  // A `+ 0` would stand out.
  return isBound && /^\d{1,3}$/.test(text) ? [replacing(node, String(Number(text) + 1), "bound")] : [];
}

function swappedArguments(list: Node): Mutation[] {
  const values = childrenOf(list);
  return values.slice(1).flatMap((second, index): Mutation[] => {
    const first = values[index];
    if (!first || ![first, second].every(({ type }) => PLAIN_VALUES.includes(type)) || first.text === second.text)
      return [];
    const between = list.text.slice(first.endIndex - list.startIndex, second.startIndex - list.startIndex);
    return [
      { start: first.startIndex, end: second.endIndex, text: second.text + between + first.text, kind: "arguments" },
    ];
  });
}

const MAX_LOST_LINES = 6;

/** A call, an update or a short `if`. The loss of a variable's first assignment would only leave a name undefined. */
function canBeLost(statement: Node): boolean {
  if (statement.endPosition.row - statement.startPosition.row >= MAX_LOST_LINES) return false;
  const inner = statement.type === "expression_statement" ? childrenOf(statement)[0] : statement;
  if (!inner) return false;
  if (IFS.includes(inner.type))
    return !inner.childForFieldName("alternative") && statement.parent?.type !== "else_clause";
  if (inner.type === "assignment") return inner.childForFieldName("left")?.type !== "identifier";
  return [...CALLS, ...OPERATIONS, "assignment_expression", "inc_statement", "update_expression"].includes(inner.type);
}
