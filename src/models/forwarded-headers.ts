import type { IncomingHttpHeaders } from "node:http";

/** Those of another program's headers that go on to the provider. The gateway sets the key and the rest itself. */
export function forwardedHeaders(headers: IncomingHttpHeaders, token: string): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) =>
      typeof value === "string" && FORWARDED.test(name) && !WITHHELD.test(name) && !value.includes(token)
        ? [[name, value]]
        : [],
    ),
  );
}

/** They switch on features and request formats, or send a conversation to the server that has it cached. */
const FORWARDED =
  /^((anthropic|openai)-beta|x-(codex|openai)-.+|originator|(x-)?session[-_]id|x-session-affinity|thread-id|x-client-request-id)$/;

/** Of the forwarded headers, those that could change who pays or at what rate. */
const WITHHELD = /auth|token|key|account|organization|project|tier|routing-hint/;
