import * as z from "zod";
import { InputError } from "../../input/error.js";
import { DATA_FILE, readRecords } from "../../input/records.js";
import { type Format, firstText, Generated, Id, maybeJson, replyTask } from "./format.js";

const Question = z.object({
  question_id: Id,
  prompt: z.string().trim().min(1),
  problem: maybeJson(
    z.object({
      template: z.string(),
      instance: z.record(z.string(), z.unknown()).default({}),
      solution: z.unknown().optional(),
    }),
  ),
  answer: z.unknown().optional(),
  domain: z.string().optional(),
});
type Question = z.infer<typeof Question>;

const Response = z.object({
  question_id: Id,
  domain: z.string().optional(),
  successful: z.boolean().optional(),
  response_text: Generated,
  response: Generated,
});

/** The rule's gold, and a reference where the set has one. */
type Verifier = (question: Question) => [gold: object, reference?: string];

const integer = (answer: unknown, modulo?: unknown): ReturnType<Verifier> => [
  { kind: "integer", answer: String(answer), modulo },
  String(answer),
];
const counted: Verifier = ({ problem, answer }) => integer(problem.solution ?? answer);
const object: Verifier = ({ answer }) => [{ kind: "object", answer }, JSON.stringify(answer)];
const stacks =
  (kind: string): Verifier =>
  ({ problem: { instance } }) => [{ kind, from: instance.initial_state, to: instance.goal_state }];

/**
 * A null has no verifier here: mathematics needs symbolic equality, chemistry needs canonical SMILES, and both fall
 * back on a model.
 */
const VERIFIERS: Readonly<Record<string, Readonly<Record<string, Verifier | null>>>> = {
  logic: {
    Dungeon: counted,
    TrapezoidCounting: counted,
    WizardsTotalStrength: counted,
    PackagingMinWaste: ({ problem }) => integer(problem.solution, problem.instance.mod),
    BlocksWorld: stacks("blocks"),
    RandomHanoi: stacks("hanoi"),
    Sudoku: ({ problem }) => [{ kind: "sudoku", grid: problem.instance.puzzle_grid }],
    Sokoban: ({
      problem: {
        instance: { walls, boxes, goals, player },
      },
    }) => [{ kind: "sokoban", walls, boxes, goals, player }],
  },
  cs: {
    HM: object,
    MCM: object,
    DistMem: ({ answer }) => [
      { kind: "integers", answer: Array.isArray(answer) ? answer.map(String) : answer },
      JSON.stringify(answer),
    ],
  },
  chess: { piece_combinations: counted, uci_to_fen: ({ answer }) => [{ kind: "position", answer }, String(answer)] },
  math: { linear: null, backtracking: null, conditional: null, dag: null, dag_first: null },
  chemistry: { easy1: null, easy2: null },
};

const domainOf = (template: string): string | undefined =>
  Object.keys(VERIFIERS).find((domain) => Object.hasOwn(VERIFIERS[domain] ?? {}, template));

/** Ids repeat from one domain to the next. */
export const longcot: Format = {
  flags: [],
  files: DATA_FILE,
  async *read(file) {
    for await (const { where, value } of readRecords(file, Question, { under: "questions" })) {
      const { template } = value.problem;
      const domain = domainOf(template);
      const verifier = domain && VERIFIERS[domain]?.[template];
      yield {
        where,
        id: `${domain ?? value.domain ?? template}/${value.question_id}`,
        prefix: "longcot",
        tags: [domain ?? [], template].flat(),
        make(store) {
          if (!verifier) return { skipped: `the template ${template} has no verifier here` };
          const [gold, reference] = verifier(value);
          return replyTask(store, value.prompt, "puzzle", gold, reference && `solution = ${reference}`);
        },
      };
    }
  },
  async *answers(file) {
    for await (const { where, value } of readRecords(file, Response)) {
      const domain = value.domain ?? domainOf(value.question_id.split("_")[0] ?? "");
      const text = firstText(value.response_text, value.response) ?? (value.successful === false ? "" : undefined);
      if (!domain)
        throw new InputError(
          `${where}: "domain" is missing, and the id ${value.question_id} is not unique without it.`,
        );
      if (text === undefined)
        throw new InputError(`${where}: expected the model's reply in "response_text" or "response".`);
      yield { where, task: { id: `${domain}/${value.question_id}` }, text };
    }
  },
};
