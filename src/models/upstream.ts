import http, { type IncomingHttpHeaders } from "node:http";
import https from "node:https";
import type { Model, WireName } from "../record/contract.js";
import { credentialsFor } from "./credentials.js";
import { agentFor } from "./proxy.js";
import { isStream } from "./stream-header.js";

const MAX_RESPONSE_BYTES = 64 * 1024 * 1024;

interface Sending {
  readonly model: Model;
  readonly wire: WireName;
  /** Beneath the model's address. */
  readonly path: string;
  /** Without one, the request is a GET. */
  readonly body?: object;
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal: AbortSignal;
  /** Gets a successful stream's bytes as they arrive. */
  readonly onChunk?: ((chunk: Buffer) => void) | undefined;
}

export interface Received {
  /** 0 when no reply began. */
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
  /** Set when the connection failed. Once `sent`, the provider may have billed the call. */
  readonly failure?: { readonly message: string; readonly sent: boolean };
}

/** Sends one request, with the real key. It follows no redirect, which would carry the key elsewhere. */
export async function send(sending: Sending): Promise<Received> {
  const { model, path, body, signal, onChunk } = sending;
  const url = new URL(model.baseUrl + path);
  const isSecure = url.protocol === "https:";
  const agent = await agentFor(url, signal);
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let status = 0;
    let size = 0;
    let sent = false;
    let replyHeaders: IncomingHttpHeaders = {};
    const abort = () => finish(new Error("aborted"));
    const finish = (error?: NodeJS.ErrnoException) => {
      signal.removeEventListener("abort", abort);
      resolve({
        status,
        headers: replyHeaders,
        text: Buffer.concat(chunks).toString(),
        ...(error && { failure: { message: error.code ?? error.message, sent } }),
      });
    };
    // A request that is still waiting for a proxy's tunnel has no socket, and so gives no error when it is aborted.
    signal.addEventListener("abort", abort);
    const request = (isSecure ? https : http).request(url, {
      method: body ? "POST" : "GET",
      agent,
      signal,
      headers: headersFor(sending),
    });
    request.on("socket", (socket) => {
      if (request.reusedSocket || !(isSecure || socket.connecting)) sent = true;
      else socket.once(isSecure ? "secureConnect" : "connect", () => (sent = true));
    });
    request.on("response", (response) => {
      status = response.statusCode ?? 0;
      replyHeaders = response.headers;
      response.on("data", (chunk: Buffer) => {
        size += chunk.length;
        if (size > MAX_RESPONSE_BYTES)
          return void request.destroy(new Error(`the reply is over ${MAX_RESPONSE_BYTES} bytes`));
        chunks.push(chunk);
        if (status === 200 && isStream(replyHeaders)) onChunk?.(chunk);
      });
      response.on("end", () => finish()).on("error", finish);
    });
    request.on("error", finish).end(body && wellFormedJson(body));
  });
}

function headersFor({ model, wire, body, headers = {} }: Sending): Record<string, string> {
  const credentials = credentialsFor(model, wire);
  const betas = [headers["anthropic-beta"], credentials["anthropic-beta"]].filter(Boolean).join(",");
  return {
    ...(wire === "messages" && { "anthropic-version": "2023-06-01" }),
    "user-agent": "ralph-spine",
    ...headers,
    ...credentials,
    ...(betas && { "anthropic-beta": betas }),
    ...(body && { "content-type": "application/json" }),
  };
}

/** Providers refuse half of a surrogate pair, which is left where a text was cut in the middle of an emoji. */
const wellFormedJson = (body: object): string =>
  JSON.stringify(body).replaceAll(/\\\\|\\ud[89a-f][\da-f]{2}/g, (found) => (found.length === 2 ? found : "\ufffd"));
