import http, { type IncomingHttpHeaders } from "node:http";
import https from "node:https";
import type { Model } from "../record/contract.js";
import { keyOf } from "./providers.js";
import type { Wire } from "./wires.js";

const MAX_RESPONSE_BYTES = 64 * 1024 * 1024;

interface Sending {
  readonly model: Model;
  readonly wire: Wire;
  readonly body: string;
  readonly headers: Readonly<Record<string, string>>;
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

export const isStream = (headers: IncomingHttpHeaders): boolean =>
  headers["content-type"]?.includes("text/event-stream") ?? false;

/** Posts one request, with the real key. It follows no redirect, which would carry the key elsewhere, and never throws. */
export function post({ model, wire, body, headers, signal, onChunk }: Sending): Promise<Received> {
  const url = new URL(model.baseUrl + wire.path);
  const secure = url.protocol === "https:";
  const key = keyOf(model);
  const credentials =
    model.provider === "anthropic" && wire.name === "messages"
      ? { "x-api-key": key }
      : { authorization: `Bearer ${key}` };
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let [status, size, sent] = [0, 0, false];
    let replyHeaders: IncomingHttpHeaders = {};
    const finish = (error?: NodeJS.ErrnoException) =>
      resolve({
        status,
        headers: replyHeaders,
        text: Buffer.concat(chunks).toString(),
        ...(error && { failure: { message: error.code ?? error.message, sent } }),
      });
    const request = (secure ? https : http).request(url, {
      method: "POST",
      agent: secure ? AGENTS.https : AGENTS.http,
      signal,
      headers: {
        ...(wire.name === "messages" && { "anthropic-version": "2023-06-01" }),
        ...headers,
        ...(key && credentials),
        "content-type": "application/json",
        "user-agent": "ralph-spine",
      },
    });
    request.on("socket", (socket) => {
      if (request.reusedSocket) sent = true;
      else socket.once(secure ? "secureConnect" : "connect", () => (sent = true));
    });
    request.on("response", (response) => {
      [status, replyHeaders] = [response.statusCode ?? 0, response.headers];
      response.on("data", (chunk: Buffer) => {
        size += chunk.length;
        if (size > MAX_RESPONSE_BYTES)
          return void request.destroy(new Error(`the reply is over ${MAX_RESPONSE_BYTES} bytes`));
        chunks.push(chunk);
        if (status === 200 && isStream(replyHeaders)) onChunk?.(chunk);
      });
      response.on("end", () => finish()).on("error", finish);
    });
    request.on("error", finish).end(body);
  });
}

/** Idle connections are dropped before a server would drop them, so that a send does not race its close. */
const KEEP_ALIVE = { keepAlive: true, timeout: 1000 };
const AGENTS = { http: new http.Agent(KEEP_ALIVE), https: new https.Agent(KEEP_ALIVE) };
