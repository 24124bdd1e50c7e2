// The kernel asks a method's or an agent's definition what to do. This finds the places that test its name instead.
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";

// An import would have Node scan all of TypeScript's 9 MB for the names of its exports.
const ts = createRequire(import.meta.url)("typescript");

const KERNEL = ["cli", "report", "experiment", "lab", "runners", "models", "record"];
const EXEMPT = "src/record/format-1/";

/** These also name other things, such as a cap's owner or a stage. They count only beside a word of SUBJECT. */
const ORDINARY_WORDS = new Set(["run", "check", "compare", "custom", "probe", "command", "program", "script", "tools"]);
const SUBJECT = /(method|agent|cli|via)s?(\??\.(name|program)|_?names?)?$|\b(contract|summary)\b.*\.name$/i;

const EQUALITY = /^[!=]==?$/;
const SEARCH = /^(includes|has|indexOf|startsWith|endsWith|test|exec|match)$/;

const NAMES = new Set([...foldersIn("src/methods", "shared"), ...foldersIn("src/agents", "clis"), ...cliNames()]);

for (const file of KERNEL.flatMap((folder) => sourcesIn(`src/${folder}`))) {
  if (file.fileName.startsWith(EXEMPT)) continue;
  const nodes = descendants(file);
  const constants = constantsIn(nodes);
  for (const [subject, value] of nodes.flatMap(comparisonsAt)) {
    const isAboutNames = [subject, constants.get(subject.getText()) ?? subject].some(isSubject);
    const names = wordsIn(constants.get(value.getText()) ?? value).filter(
      (word) => NAMES.has(word) && (isAboutNames || !ORDINARY_WORDS.has(word)),
    );
    if (names.length === 0) continue;
    const { line } = file.getLineAndCharacterOfPosition(value.getStart());
    console.error(`${file.fileName}:${line + 1}: compares the name "${names[0]}". Ask the definition instead.`);
    process.exitCode = 1;
  }
}

/** What this node compares, as pairs of a subject and a value that may spell a name. */
function comparisonsAt(node) {
  const bothWays = (a, b) => [
    [a, b],
    [b, a],
  ];
  if (ts.isBinaryExpression(node) && EQUALITY.test(node.operatorToken.getText()))
    return bothWays(node.left, node.right);
  if (ts.isCaseClause(node)) return [[node.parent.parent.expression, node.expression]];
  if (ts.isCallExpression(node) && ts.isPropertyAccessExpression(node.expression) && node.arguments[0])
    return SEARCH.test(node.expression.name.text) ? bothWays(node.expression.expression, node.arguments[0]) : [];
  // A table with a row for each name.
  if (ts.isElementAccessExpression(node) && isSubject(node.argumentExpression))
    return [[node.argumentExpression, node.expression]];
  // As in Extract<Contract, { method: "run" }>.
  if (ts.isPropertySignature(node) && node.type) return [[node.name, node.type]];
  // As in ContractOf<"run">.
  if (ts.isTypeReferenceNode(node) && /^(Contract|Summary|Method|Agent)/.test(node.typeName.getText()))
    return (node.typeArguments ?? []).map((argument) => [node.typeName, argument]);
  return [];
}

function isSubject(node) {
  if (ts.isTypeReferenceNode(node.parent)) return true;
  return SUBJECT.test(unwrapped(node).getText());
}

/** The words that a literal spells, or a list, set, table, union or pattern of literals. */
function wordsIn(wrapped) {
  const node = unwrapped(wrapped);
  if (ts.isStringLiteralLike(node)) return [node.text];
  if (ts.isRegularExpressionLiteral(node)) return /^\/\^?\(?(?:\?:)?([\w|-]+)/.exec(node.text)?.[1].split("|") ?? [];
  if (ts.isLiteralTypeNode(node)) return wordsIn(node.literal);
  if (ts.isObjectLiteralExpression(node)) return node.properties.map(({ name }) => name?.text);
  const members = ts.isNewExpression(node) ? node.arguments : (node.elements ?? node.types);
  return (members ?? []).flatMap(wordsIn);
}

/** Without brackets, casts and a fallback. */
function unwrapped(node) {
  if (ts.isBinaryExpression(node) && node.operatorToken.getText() === "??") return unwrapped(node.left);
  const isWrapper = [ts.isParenthesizedExpression, ts.isAsExpression, ts.isSatisfiesExpression, ts.isNonNullExpression];
  return isWrapper.some((is) => is(node)) ? unwrapped(node.expression) : node;
}

/** What each of a file's variables stands for, so that a second name for a value hides nothing. */
function constantsIn(nodes) {
  return new Map(
    nodes
      .filter((node) => ts.isVariableDeclaration(node) || ts.isBindingElement(node))
      .map((node) => [node.name.getText(), node.propertyName ?? node.initializer]),
  );
}

function cliNames() {
  const table = constantsIn(sourcesIn("src/agents").flatMap(descendants)).get("CLIS");
  if (!table) throw new Error("Expected the table of CLIs, as `const CLIS = { … }` under src/agents.");
  return wordsIn(table);
}

function foldersIn(parent, except) {
  return readdirSync(parent, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && entry.name !== except)
    .map(({ name }) => name);
}

function sourcesIn(folder) {
  return readdirSync(folder, { recursive: true })
    .filter((path) => path.endsWith(".ts"))
    .map((path) => `${folder}/${path}`)
    .map((path) => ts.createSourceFile(path, readFileSync(path, "utf8"), ts.ScriptTarget.Latest, true));
}

function descendants(root) {
  const nodes = [root];
  for (const node of nodes) node.forEachChild((child) => void nodes.push(child));
  return nodes;
}
