import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { chat } from "./provider.js";
import { anthropicError, blocksOf, objectionTo, openAiError, wireAt } from "./provider-rules.js";
import { asChat, asReply } from "./wire-forms.js";
import { folder, needs, read, works } from "./world.js";

/**
 * The four hosted providers, as fakes on loopback. A command reaches them at their own addresses, through a proxy
 * that ends every tunnel in this process. Each has its maker's list of models, rules and error bodies.
 */

const PAST = "2026-06-01";
const FUTURE = "2999-06-01";
const gpt = (id, shutdown_date = null) => ({ id, object: "model", created: 1, owned_by: "system", shutdown_date });
const claude = (id, lifecycle = "active") => ({ id, type: "model", lifecycle, retires_at: null });
const geminiError = (code, message, status = "INVALID_ARGUMENT") => ({
  status: code,
  json: [{ error: { code, message, status } }],
});
const routerError = (code, message, metadata) => ({ status: code, json: { error: { message, code, metadata } } });

const digest = (value) =>
  hash(
    "sha256",
    JSON.stringify(value, (key, inner) => (key === "cache_control" ? undefined : inner)),
  );
/** Claude's thinking is bound to all that came before it. */
const signatureAt = ({ system, tools, messages = [] }, index) => digest([system, tools, messages.slice(0, index)]);
const UNBOUND = "Invalid `signature` in `thinking` block. The block is bound to a different conversation.";

const MAKERS = {
  "api.anthropic.com": {
    models: [
      claude("claude-sonnet-9-9"),
      claude("claude-opus-5-5"),
      claude("claude-sonnet-5-5"),
      claude("claude-sonnet-4-6", "deprecated"),
    ],
    keyIn: (headers) => headers["x-api-key"],
    badKey: anthropicError("invalid x-api-key", "authentication_error", 401),
    noModel: (name) => anthropicError(`model: ${name}`, "not_found_error", 404),
    objection({ body }) {
      const unbound = body.messages.findIndex((message, index) =>
        blocksOf(message).some(({ type, signature }) => type === "thinking" && signature !== signatureAt(body, index)),
      );
      if (unbound >= 0) return anthropicError(`messages.${unbound}.content.0: ${UNBOUND}`);
      if (body.temperature !== undefined) return anthropicError("`temperature` is deprecated for this model.");
      if (/^(any|tool)$/.test(body.tool_choice?.type))
        return anthropicError('tool_choice: type "tool" and "any" are not supported for this model.');
      if (body.messages.at(-1).role === "assistant")
        return anthropicError(
          "This model does not support assistant message prefill. The conversation must end with a user message.",
        );
    },
  },
  "api.openai.com": {
    models: [
      gpt("text-embedding-3-small"),
      gpt("gpt-5", PAST),
      gpt("gpt-4o"),
      gpt("gpt-6-astra"),
      gpt("gpt-6-sol", FUTURE),
      gpt("gpt-6.1-sol"),
      gpt("gpt-9.9-sol"),
    ],
    badKey: openAiError("Incorrect API key provided.", null, "invalid_api_key", 401),
    noModel: (name) =>
      openAiError(
        `The model \`${name}\` does not exist or you do not have access to it.`,
        null,
        "model_not_found",
        404,
      ),
    objection({ path, body }) {
      const { model, tools, temperature, max_tokens, max_output_tokens: limit = body.max_completion_tokens } = body;
      const unsupported = (name, more = "") =>
        openAiError(
          `Unsupported parameter: '${name}' is not supported with this model.${more}`,
          name,
          "unsupported_parameter",
        );
      if (max_tokens) return unsupported("max_tokens", " Use 'max_completion_tokens' instead.");
      if (model === "gpt-4o")
        return (
          limit > 16_384 &&
          openAiError(
            `max_tokens is too large: ${limit}. This model supports at most 16384 completion tokens, whereas you provided ${limit}.`,
            "max_tokens",
            "invalid_value",
          )
        );
      if (temperature !== undefined) return unsupported("temperature");
      if (wireAt(path) === "chat" && tools)
        return openAiError(
          `Function tools with reasoning_effort are not supported for ${model} in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.`,
          "reasoning_effort",
        );
      const items = Array.isArray(body.input) ? body.input : [];
      const orphan = items.find(
        ({ id }) => id?.startsWith("fc_") && !items.some((item) => item.id === `rs_${id.split("_")[2]}`),
      );
      return (
        orphan &&
        openAiError(`Item '${orphan.id}' of type 'function_call' was provided without its required 'reasoning' item.`)
      );
    },
  },
  "openrouter.ai": {
    models: ["openai/gpt-6.1-sol", "anthropic/claude-sonnet-5.5", "anthropic/claude-sonnet-4.6"].map((id) => ({ id })),
    badKey: routerError(401, "User not found."),
    noModel: (name) => routerError(400, `${name} is not a valid model ID`),
    objection({ body }) {
      const isBound = ({ tool_calls, reasoning_details: details }, index) =>
        !tool_calls || details?.[0].signature === signatureAt(body, index);
      const raw = JSON.stringify(anthropicError(UNBOUND).json);
      return !body.messages.every(isBound) && routerError(400, "Provider returned error", { raw });
    },
    sign(message, signature) {
      message.reasoning_details = [{ type: "reasoning.text", text: "Hm.", signature, format: "anthropic-claude-v1" }];
    },
  },
  "generativelanguage.googleapis.com": {
    models: ["gemini-embedding-001", "gemini-3.5-flash", "gemini-3.8-flash"].map((id) => ({ id: `models/${id}` })),
    badKey: geminiError(400, "API key not valid. Please pass a valid API key."),
    noModel: (name) => geminiError(404, `models/${name} is not found for API version v1main.`, "NOT_FOUND"),
    objection({ body }) {
      const unsigned = body.messages.some(
        ({ tool_calls: calls }) => calls && !calls[0].extra_content?.google.thought_signature,
      );
      return unsigned && geminiError(400, "Function call is missing a thought_signature in functionCall parts.");
    },
    sign({ tool_calls: calls }, thought_signature) {
      if (calls) calls[0].extra_content = { google: { thought_signature } };
    },
  },
};

export const KEY = "made-up-key-0123456789";
export const needsOpenssl = () => needs("openssl", works("openssl", "version"));

let certificates;
function certificate() {
  if (certificates) return certificates;
  certificates = folder();
  const names = Object.keys(MAKERS).map((host) => `DNS:${host}`);
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=fake";
  const files = ["-keyout", "key.pem", "-out", "cert.pem", "-addext", `subjectAltName=${names}`];
  execFileSync("openssl", [...request.split(" "), ...files], { cwd: certificates, stdio: "ignore" });
  return certificates;
}

/**
 * `script` is as for `provider`, and gets every request in the form of Chat Completions. `objections` has the errors
 * that the fakes themselves gave. `envFor` gives a command one provider's key.
 */
export async function hosted(t, script = () => "Hello.") {
  const requests = [];
  const objections = [];
  const answer = async ({ url: path, method, headers }, text) => {
    const maker = MAKERS[headers.host];
    const key = maker.keyIn ? maker.keyIn(headers) : headers.authorization?.replace("Bearer ", "");
    if (key !== KEY) return maker.badKey;
    if (method === "GET") return { json: { object: "list", data: maker.models } };
    const request = { host: headers.host, path, headers, body: JSON.parse(text) };
    const { body } = request;
    const id = requests.push(request);
    const isServed = maker.models.some((model) => model.id.endsWith(body.model) && model.shutdown_date !== PAST);
    const objection = isServed ? objectionTo(request, text) || maker.objection(request) : maker.noModel(body.model);
    if (objection) return objections.push(objection.json) && objection;

    const wire = wireAt(path);
    const given = await script(asChat(wire, body), request);
    const reply = typeof given === "string" ? chat(given) : given;
    if (!reply.json.choices) return reply;
    const signature = signatureAt(body, body.messages?.length);
    if (wire !== "chat") return { json: asReply(wire, reply.json, { model: body.model, signature, id }) };
    const json = structuredClone({ ...reply.json, model: body.model });
    maker.sign?.(json.choices[0].message, signature);
    return { json };
  };

  const tls = { key: read(certificate(), "key.pem"), cert: read(certificate(), "cert.pem") };
  const server = createSecureServer(tls, async (request, response) => {
    const { status = 200, json } = await answer(request, Buffer.concat(await request.toArray()).toString());
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json));
  });
  const proxy = createServer().on("connect", (_, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    server.emit("connection", socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => void proxy.close());
  const env = {
    HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`,
    NODE_EXTRA_CA_CERTS: join(certificate(), "cert.pem"),
  };
  const variableOf = (provider) => `${provider.split("/")[0].toUpperCase()}_API_KEY`;
  return { requests, objections, envFor: (provider, key = KEY) => ({ ...env, [variableOf(provider)]: key }) };
}
