import { plainQuantity } from "./latex.js";

/** The one number in a text, with words or a unit around it that leave its value alone. */
export function numberIn(given: string): number | undefined {
  const text = plainQuantity(given)
    .replaceAll(/[０-９．，－]/g, (wide) => wide.normalize("NFKC"))
    .trim();
  const found = FRACTION.exec(text) ?? NUMBER.exec(text);
  if (!found) return undefined;
  const { sign, digits = "", divisor = "1" } = found.groups ?? {};
  const before = text.slice(0, found.index);
  const after = text.slice(found.index + found[0].length).replaceAll(UNIT_WITH_POWER, "unit");
  const isMoney = CURRENCY.test(text);
  if (isAltered(before, after) || (isMoney && SCALE_OF_MONEY.test(after))) return undefined;
  const value = valueOfDigits(digits) / Number(divisor);
  if (!Number.isFinite(value)) return undefined;
  // Accounts write a loss as (120) or 120-. One digit in brackets is more likely the number of a choice.
  const isBracketed = /^(\p{Sc} ?)?\(\p{Sc}? ?$/u.test(before) && /^ ?[%\p{Sc}]?\)( ?[%\p{Sc}])?$/u.test(after);
  const isLoss = (isBracketed && (digits.length > 1 || isMoney)) || /^[-\u2212]$/.test(after);
  return sign || isLoss ? -value : value;
}

const SIGN = String.raw`(?<sign>(?<!\p{L})[-\u2010-\u2015\u2212])?`;
const SPACED = String.raw`[1-9]\d{0,2}(?:[ \u00a0\u2009\u202f'’]\d{3}){1,6}(?!\d)(?:[.,]\d+)?`;
const UNSPACED = String.raw`(?:(?<![\p{L}.])\.)?\d+(?:[.,]\d+){0,20}(?:e[+-]?\d+)?`;
const NUMBER = new RegExp(String.raw`${SIGN}\p{Sc}?(?<digits>${SPACED}|${UNSPACED})`, "iu");
const FRACTION = new RegExp(String.raw`${SIGN}\\[dt]?frac\{(?<digits>-?[\d.]+)\}\{(?<divisor>[\d.]+)\}`, "u");

/** Commas group thousands where they can, and are a decimal mark where they cannot. A single point marks decimals. */
function valueOfDigits(written: string): number {
  const digits = written.replaceAll(/[\s'’]/g, "");
  if (digits !== written) return Number(digits.replace(",", "."));
  if (/^[1-9](\d{0,2}(,\d{3})+|\d?(,\d\d)+,\d{3})(\.\d+)?$/.test(digits)) return Number(digits.replaceAll(",", ""));
  const isGroupedByPoints = /^[1-9]\d{0,2}((\.\d{3})+,\d+|(\.\d{3}){2,})$/.test(digits);
  return Number((isGroupedByPoints ? digits.replaceAll(".", "") : digits).replace(",", "."));
}

const anyWordOf = (words: readonly string[]): string => String.raw`(?<!\p{L})(?:${words.join("|")})(?![\p{L}\p{M}])`;

const SYMBOLS = "[kcdmµμnp]?[msgl]|[kmµμ]?[LNJWAVK]|[kM]?(?:Pa|Hz)|mol|ft|in|yd|mi|ha|h|hr|min|sec|yr|px";
const UNIT_NAMES = "(?:kilo|centi|milli)?met(?:er|re)s?|seconds?|foot|feet|inch(?:es)?|yards?|miles?|units?";
/** Only a unit that is known may have a power: `25 m²` is 25, and `25 x²` is not. */
const UNIT_WITH_POWER = new RegExp(
  String.raw`(?<!\p{L})(?:${SYMBOLS}|${UNIT_NAMES})(?:⁻?[¹²³⁴]|(?:\^|\*\*)(?:[-\u2212]?[1-4]|\(-?[1-4]\))|[23]|(?<=\p{L}[ ·]\p{L}{1,3})[-\u2212][1-3])(?!\p{N})`,
  "gu",
);

const SCALE_WORDS = [
  "(?:hundred|thousand|dozen|lakh|lac|crore)s?",
  "(?:m|b|tr|quadr)(?:illi[oó]n|ill[oó]n|ilj?[oó]n|ilion|iljoen|ilyon|illiard|iliard|iljard)(?:s|e|en|er|es|i|y|ów)?",
  "(?:m|b|tr)ilh(?:ão|ões)",
  "mio|mrd|mln|mld|bln|bn|trn|tsd|hundert|tausend|dutzend|mille|mila|duizend|tysi[ąę]c[ey]?",
  String.raw`тыс|тысяч\p{L}?|млн|млрд|(?:милли(?:он|ард)|триллион)\p{L}{0,2}`,
  "हज़ार|हजार|लाख|करोड़|ألف|آلاف|مليون|ملايين|مليار",
];
const ALTERING_WORD = new RegExp(
  anyWordOf([...SCALE_WORDS, "(?:minus|negative|not|sqrt|pi)s?", "and a (?:half|third|quarter)", "to the power"]),
  "iu",
);
const ALTERING_SIGN = /[\p{N}√∛π<>≤≥≠^]|\\(?:[lg]eq?|neq?|[dt]?frac)\b/u;

/** These alter only the number that they stand beside: `5 squared`, but not `5 metres squared`. */
const ALTERING_BEFORE = [
  /^\s*[-\u2212] +$/,
  /\b(?:twice|log|ln|exp|sin|cos|tan|(?:half|third|quarter|root|square|cube|factorial) of) ?\(?$/i,
  /\b(?:(?:less|more|fewer|greater) than|at (?:least|most)) $/i,
];
const ALTERING_AFTER = [
  /^(?:!|(?:[KMB]|MM)\b| ?(?:k|[mM]n|tn)(?!\p{L}))/u,
  /^[ -]?(?:squared|cubed|factorial|grand|mil|mill|halves|(?:third|fifth|tenth|hundredth|thousandth|millionth)s)(?!\p{L})/iu,
  /^ ?[mb] (?:people|users|inhabitants|residents|customers|copies|views|shares|tokens|parameters)\b/i,
  // In Chinese the word for a thousand also starts the names of units, such as the kilogram.
  /^ ?(?:[万萬億亿兆만억천]|千(?![克米瓦卡焦帕赫伏])|百(?![分帕]))/,
];

const isAltered = (before: string, after: string): boolean =>
  [ALTERING_WORD, ALTERING_SIGN].some((pattern) => pattern.test(`${before} ${after}`)) ||
  ALTERING_BEFORE.some((pattern) => pattern.test(before)) ||
  ALTERING_AFTER.some((pattern) => pattern.test(after));

/** A pair of dollar signs is LaTeX's, as in `$5$ m`. */
const CURRENCY = new RegExp(
  String.raw`^[^$]*\$[^$]*$|(?!\$)\p{Sc}|${anyWordOf(["USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|Rs|dollars?|euros?|pounds|yen|rupees"])}`,
  "iu",
);

/** `5m` is five metres, and `$5m` is five million. */
const SCALE_OF_MONEY = /^ ?(?:[kmbtl]|m[mn]|tn|cr)(?!\p{L})/iu;
