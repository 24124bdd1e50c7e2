import t from "tap";
import { numberIn } from "../../src/tasks/rules/number.js";
import { RULES } from "../../src/tasks/rules/rules.js";
import { RULES_V1 } from "../../src/tasks/rules/version-1.js";
import { file, imported } from "../support/importing.js";
import { read } from "../support/world.js";

t.test("a unit, its power and LaTeX leave a number's value alone", async (t) => {
  for (const text of [
    ...["25 m²", "25m^2", "25 cm3", "25 m/s^2", "25 kg·m⁻³", "25 m s-1", "25 ft**2", "25 metres squared", "25 m"],
    ...[
      "25m",
      "25 mN",
      "The square root is 25",
      "25 more than Bob",
      "25 km",
      "25 miles",
      "25 MB",
      "25 K",
      "25 millimetres",
      "25千克",
      "２５",
      "$25",
      "$25$ m",
      "25 dollars",
    ],
    ...[String.raw`25\,\text{m}^{2}`, String.raw`25^\circ`, String.raw`25\%`, String.raw`\frac{50}{2}`],
  ])
    t.equal(numberIn(text), 25, text);
});

t.test("a number that a word or a sign beside it changes is not read", async (t) => {
  for (const text of [
    ...["$5m", "£5 M", "5m USD", "€5bn", "$5T", "5 bn", "5 k", "5MM", "5m people", "5 lakh", "₹5 Cr", "5 crores"],
    ...["5万", "5 億", "5千", "5 Millionen", "5 Mio.", "5 millones", "5 milliards", "5 млн", "5 mil", "5 grand"],
    ...[
      "5 squared",
      "5²",
      "5 x²",
      "5^2",
      "5 and a half",
      "half of 5",
      "at least 5",
      "≥5",
      "5 m² or 6 m²",
      "5 m25",
      "5m-3m",
      "5 mn",
    ],
    ...[String.raw`5\frac{1}{2}`, String.raw`\frac{5}{x}`, String.raw`5\pi`, String.raw`\frac{5}{0}`],
  ])
    t.equal(numberIn(text), undefined, text);
});

t.test("groups of digits and losses are read as accounts write them", async (t) => {
  t.same(
    ["1.234,5", "1 234,5", "1'234.5", "1{,}234.5", "1.234.567", "5,00,000", "(120)", "$(1,200.50)", "120-", "(3)"].map(
      numberIn,
    ),
    [1234.5, 1234.5, 1234.5, 1234.5, 1234567, 500000, -120, -1200.5, -120, 3],
  );
});

t.test("version 1 of the rules marks as it did", async (t) => {
  for (const [rule, gold, text, old] of [
    ["numeric", { answer: 5 }, "$5m", "pass"],
    ["numeric", { answer: 25 }, "25 m²", "fail"],
    ["exact", { answer: String.raw`\text{Oslo}` }, "Oslo", "fail"],
    ["aggregate", { answer: "4", kind: "boxed" }, String.raw`\boxed{4} \boxed{\textbf{9}}`, "pass"],
  ])
    t.same(
      [RULES_V1, RULES].map((rules) => rules[rule].mark(text, gold).results[0].status),
      [old, old === "pass" ? "fail" : "pass"],
      text,
    );
});

async function golds(separator, ...answers) {
  const rows = [["id", "question", "answer"], ...answers.map((answer, n) => [`t${n}`, "How many?", `"${answer}"`])];
  const text = rows.map((cells) => cells.join(separator)).join("\n");
  const { code, stderr, suite } = await imported("qa", file("q.csv", text), "--match", "numeric");
  return code === 0 ? answers.map((_, n) => JSON.parse(read(suite, `t${n}/hidden/gold.json`)).answer) : stderr;
}

t.test("a gold with two meanings is refused, unless the file says which it has", async (t) => {
  t.match(await golds(";", "12.500", "27,8"), /row 2: the point in 12.500 .* also has 27,8. Write 12500 or 12.5000/);
  t.match(await golds(",", "0,5", "1,250 kg"), /row 3: the comma in 1,250 .* also has 0,5/);
  t.match(await golds("\t", "-12.500 €", "1.000.000"), /row 2: the point in 12.500/);
  t.match(await golds(";", "12.500"), /separated by semicolons/);
  t.match(await golds(",", "(3)"), /may mean a loss. Write 3 or -3/);
  t.same(await golds(";", "4.125", "27.8"), [4.125, 27.8]);
  t.same(await golds(",", "4.125", "1,250", "(120)"), [4.125, 1250, -120]);
  t.same(await golds(";", "12.5000", "27,8", "1.234,5"), [12.5, 27.8, 1234.5]);
});
