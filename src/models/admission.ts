import * as z from "zod";
import type { Model } from "../record/contract.js";
import type { Body } from "./wires.js";

/**
 * Why the gateway refuses another program's request, if it does: the request could reach the network, or cost more than
 * is reserved for it.
 */
export function refusalOf(body: Body, model: Model): string | undefined {
  if (
    body.model !== undefined &&
    body.model !== model.name &&
    body.model !== `${model.provider}/${model.name}` &&
    model.provider !== "sim"
  ) {
    return `this experiment's model is ${model.name}, and the request asks for ${JSON.stringify(body.model)}`;
  }
  const field = Object.entries(REFUSED_FIELDS).find(
    ([name, allowed]) => body[name] != null && !allowed.includes(body[name]),
  );
  if (field) return `the request sets "${field[0]}", which the gateway cannot bound`;
  const unbounded = UNBOUNDED.find(([, isIn]) => isIn(body));
  if (unbounded) return `the request asks for ${unbounded[0]}, which the gateway cannot bound`;
  const { tools = [], input = [] } = Tools.parse(body);
  const offered = [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap((tool) => [
    tool,
    ...(tool.tools ?? []),
  ]);
  const remote = offered.find(
    ({ type = "custom", execution }) =>
      !CLIENT_TOOL.test(type) &&
      execution !== "client" &&
      !model.providerTools?.some((allowed) => type.startsWith(allowed)),
  );
  return (
    remote &&
    `the request offers "${remote.type}", a tool that the provider runs outside the sandbox (--provider-tool allows one)`
  );
}

/** Fields that multiply the output, bring in input or other models, cost extra, or run tools; with their harmless values. */
const REFUSED_FIELDS: Readonly<Record<string, readonly unknown[]>> = {
  n: [1],
  best_of: [1],
  previous_response_id: [],
  conversation: [],
  background: [false],
  models: [],
  plugins: [],
  web_search_options: [],
  mcp_servers: [],
  container: [],
  service_tier: ["auto", "default", "flex", "standard_only"],
  speed: ["standard"],
  inference_geo: ["global"],
  thread: [],
  prompt: [],
  fallbacks: [],
  compaction: [],
  resumption: [],
  multi_agent: [],
  prediction: [],
  audio: [],
  route: [],
};

const typesIn = (list: unknown): string[] => [list ?? []].flat().map((member) => String(Object(member).type));

/** Like REFUSED_FIELDS, for features that are switched on inside an otherwise harmless field. */
const UNBOUNDED: readonly (readonly [string, (body: Body) => boolean])[] = [
  [
    'compaction by the provider ("context_management")',
    ({ context_management: asked }) =>
      typesIn(Array.isArray(asked) ? asked : Object(asked).edits).some((type) => !type.startsWith("clear_")),
  ],
  ['compaction by the provider ("compaction_trigger")', ({ input }) => typesIn(input).includes("compaction_trigger")],
  ['an item that the provider has stored ("item_reference")', ({ input }) => typesIn(input).includes("item_reference")],
  ['a dearer "reasoning.mode"', ({ reasoning }) => (Object(reasoning).mode ?? "standard") !== "standard"],
];

const CLIENT_TOOL = /^(function|custom|namespace|local_shell|apply_patch|(bash|text_editor|computer|memory)_\d+)$/;

const Tool = z.object({ type: z.string().optional(), execution: z.string().optional() });
const ToolList = z.array(Tool.extend({ tools: z.array(Tool).optional() }).catch({ type: "unreadable" })).optional();
const Tools = z.object({
  tools: ToolList.catch(undefined),
  input: z
    .array(z.object({ tools: ToolList }).catch({}))
    .optional()
    .catch(undefined),
});
