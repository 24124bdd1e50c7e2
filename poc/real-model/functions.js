// Writes a suite of one-line functions with hidden tests. Usage: functions.js FOLDER [COUNT]
// The first 36, which is the default count, are the suite of poc/real-model/evolve.json.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const FUNCTIONS = {
  double: ["returns twice the number", (n) => 2 * n, 4, -1],
  square: ["returns the number squared", (n) => n * n, 3, -5],
  isEven: ["returns whether the number is even", (n) => n % 2 === 0, 4, 7],
  negate: ["returns the number with its sign turned round", (n) => -n, 4, -2],
  lastDigit: ["returns the last digit of a positive whole number", (n) => n % 10, 127, 40],
  toCents: ["turns dollars into a whole number of cents", (n) => Math.round(100 * n), 1.15, 3],
  toMinutes: ["turns seconds into whole minutes, rounding down", (n) => Math.floor(n / 60), 150, 59],
  clampPercent: ["limits the number to the range 0 to 100", (n) => Math.min(100, Math.max(0, n)), 140, -3, 20],
  digitCount: ["returns how many digits a positive whole number has", (n) => String(n).length, 7, 1200],
  sumTo: ["returns the sum of the whole numbers from 1 to the number", (n) => (n * (n + 1)) / 2, 4, 1],
  toFahrenheit: ["turns degrees Celsius into Fahrenheit", (n) => (n * 9) / 5 + 32, 100, 0],
  countdown: [
    "returns the list of whole numbers from the number down to 1",
    (n) => Array.from({ length: n }, (_, i) => n - i),
    3,
    1,
  ],
  shout: ["returns the text in upper case", (s) => s.toUpperCase(), "hi there", "A1b"],
  reverseText: ["returns the text reversed", (s) => [...s].reverse().join(""), "abc", ""],
  firstWord: ["returns the first word of the text", (s) => s.split(" ")[0], "red green", "one"],
  wordCount: ["returns how many words the text has", (s) => s.split(" ").length, "a bb ccc", "one"],
  capitalise: ["makes the first letter of the text upper case", (s) => s[0].toUpperCase() + s.slice(1), "word up", "x"],
  dashed: ["replaces every space in the text with a dash", (s) => s.replaceAll(" ", "-"), "a b c", "ab"],
  isBlank: ["returns whether the text is empty or only spaces", (s) => s.trim() === "", "  ", " a"],
  lastLetter: ["returns the last character of the text", (s) => s.at(-1), "abc", "z"],
  vowelCount: [
    "returns how many of the letters a, e, i, o and u the text has",
    (s) => s.replace(/[^aeiou]/g, "").length,
    "banana",
    "xyz",
  ],
  digitsOnly: ["returns the text with everything but its digits removed", (s) => s.replace(/\D/g, ""), "a1-2b3", "no"],
  initials: [
    "returns the first letter of each word, joined together",
    (s) => s.replace(/(\w)\w* ?/g, "$1"),
    "red green blue",
    "one",
  ],
  isPalindrome: [
    "returns whether the text reads the same backwards",
    (s) => s === [...s].reverse().join(""),
    "level",
    "lever",
  ],
  total: ["returns the sum of a list of numbers", (xs) => xs.reduce((a, b) => a + b, 0), [1, 2, 4], []],
  largest: ["returns the largest of a list of numbers", (xs) => Math.max(...xs), [3, 9, 2], [-4, -2]],
  average: ["returns the mean of a list of numbers", (xs) => xs.reduce((a, b) => a + b) / xs.length, [2, 4, 9], [5]],
  evens: ["returns the even numbers of a list", (xs) => xs.filter((x) => x % 2 === 0), [1, 2, 4, 7], [3]],
  unique: ["returns a list without its repeated items", (xs) => [...new Set(xs)], [1, 2, 1, 3], []],
  lastItem: ["returns the last item of a list", (xs) => xs.at(-1), [1, 2, 8], [4]],
  ascending: [
    "returns a list of numbers sorted from small to large",
    (xs) => xs.toSorted((a, b) => a - b),
    [10, 9, 2],
    [1],
  ],
  positives: [
    "returns how many numbers of a list are above zero",
    (xs) => xs.filter((x) => x > 0).length,
    [1, -2, 0, 5],
    [],
  ],
  lengths: ["returns the length of each text in a list", (xs) => xs.map((x) => x.length), ["a", "abc"], []],
  withoutFirst: ["returns a list without its first item", (xs) => xs.slice(1), [1, 2, 3], [1]],
  product: ["returns the product of a list of numbers", (xs) => xs.reduce((a, b) => a * b, 1), [2, 3, 4], [7]],
  commaList: ["joins a list of texts with a comma and a space", (xs) => xs.join(", "), ["a", "b", "c"], ["a"]],
  cube: ["returns the number cubed", (n) => n ** 3, 3, -2],
  half: ["returns half of the number, rounding up", (n) => Math.ceil(n / 2), 5, 8],
  isLeap: [
    "returns whether the year is a leap year",
    (n) => n % 4 === 0 && (n % 100 !== 0 || n % 400 === 0),
    1900,
    2000,
    2024,
  ],
  toBinary: ["returns a whole number's binary digits as text", (n) => n.toString(2), 5, 0],
  toHex: [
    "returns a whole number's hexadecimal digits as upper-case text",
    (n) => n.toString(16).toUpperCase(),
    255,
    9,
  ],
  digitSum: [
    "returns the sum of a positive whole number's digits",
    (n) => [...String(n)].reduce((a, b) => a + Number(b), 0),
    407,
    5,
  ],
  twoDigits: ["returns a number from 0 to 99 as text of two digits", (n) => String(n).padStart(2, "0"), 7, 42],
  nearestTen: ["rounds the number to the nearest ten", (n) => 10 * Math.round(n / 10), 14, 96],
  isSquare: ["returns whether a whole number is a perfect square", (n) => Number.isInteger(Math.sqrt(n)), 49, 50, 0],
  stars: ["returns a text of that many asterisks", (n) => "*".repeat(n), 3, 0],
  lastWord: ["returns the last word of the text", (s) => s.split(" ").at(-1), "red green", "one"],
  swapCase: [
    "swaps upper and lower case in the text",
    (s) => s.replace(/./g, (c) => (c === c.toLowerCase() ? c.toUpperCase() : c.toLowerCase())),
    "aB1",
    "",
  ],
  oneSpace: ["replaces every run of spaces in the text with one space", (s) => s.replace(/ +/g, " "), "a   b  c", " a"],
  extension: ["returns what follows the last dot of a file's name", (s) => s.split(".").at(-1), "a.tar.gz", "b.js"],
  reverseWords: [
    "returns the text with its words in reverse order",
    (s) => s.split(" ").reverse().join(" "),
    "a b cd",
    "x",
  ],
  noVowels: [
    "returns the text without the letters a, e, i, o and u",
    (s) => s.replace(/[aeiou]/g, ""),
    "banana",
    "xyz",
  ],
  snakeCase: [
    "turns a camelCase name into snake_case",
    (s) => s.replace(/[A-Z]/g, (c) => `_${c.toLowerCase()}`),
    "myLongName",
    "a",
  ],
  hasDigit: ["returns whether the text holds a digit", (s) => /\d/.test(s), "a1", "ab"],
  longestWord: [
    "returns the first longest word of the text",
    (s) => s.split(" ").reduce((a, b) => (b.length > a.length ? b : a)),
    "a ccc bbb",
    "x",
  ],
  lineCount: ["returns how many newline characters the text has", (s) => s.split("\n").length - 1, "a\nb\n", "a"],
  smallest: ["returns the smallest of a list of numbers", (xs) => Math.min(...xs), [3, 9, 2], [-4, -2]],
  spread: [
    "returns the largest of a list of numbers minus the smallest",
    (xs) => Math.max(...xs) - Math.min(...xs),
    [3, 9, 2],
    [4],
  ],
  squares: ["returns the square of each number in a list", (xs) => xs.map((x) => x * x), [1, -3], []],
  flatten: ["joins a list of lists into one list", (xs) => xs.flat(), [[1], [2, 3]], []],
  everyOther: [
    "returns the first, third, fifth and so on of a list's items",
    (xs) => xs.filter((_, i) => i % 2 === 0),
    [5, 6, 7],
    [1],
  ],
  isSorted: [
    "returns whether no number of a list is smaller than the one before it",
    (xs) => xs.every((x, i) => i === 0 || xs[i - 1] <= x),
    [1, 1, 2],
    [2, 1],
  ],
  steps: [
    "returns each number of a list minus the one before it, from the second on",
    (xs) => xs.slice(1).map((x, i) => x - xs[i]),
    [1, 4, 2],
    [7],
  ],
  rotate: ["moves the first item of a list to its end", (xs) => [...xs.slice(1), xs[0]], [1, 2, 3], [9]],
  runningTotal: [
    "returns the running totals of a list of numbers",
    (xs) => xs.map((_, i) => xs.slice(0, i + 1).reduce((a, b) => a + b)),
    [1, 2, 4],
    [],
  ],
  hasRepeat: [
    "returns whether any item of a list is there twice",
    (xs) => new Set(xs).size < xs.length,
    [1, 2, 1],
    [1, 2],
  ],
};

const [suite, count = 36] = process.argv.slice(2);
if (!suite) throw new Error("Name the folder to write the suite to.");
for (const [name, [job, reference, ...inputs]] of Object.entries(FUNCTIONS).slice(0, Number(count))) {
  const cases = inputs.map((input, index) => {
    const [given, wanted] = [input, reference(input)].map((value) => JSON.stringify(value));
    return `test("case ${index + 1} of ${name}", () => assert.deepEqual(${name}(${given}), ${wanted}));\n`;
  });
  const files = {
    "task.json": JSON.stringify({ judge: "node check.test.js", timeoutS: 20 }),
    "prompt.md": `Write the function \`${name}\` in \`main.js\`, a CommonJS module that exports \`{ ${name} }\`. It takes one argument and ${job}.\n`,
    "hidden/check.test.js": `const assert = require("node:assert/strict");\nconst { test } = require("node:test");\nconst { ${name} } = require("./main.js");\n${cases.join("")}`,
    "solution/main.js": `exports.${name} = ${reference};\n`,
  };
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(suite, `fn-${name}`, path)), { recursive: true });
    writeFileSync(join(suite, `fn-${name}`, path), text);
  }
}
