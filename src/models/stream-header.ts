import type { IncomingHttpHeaders } from "node:http";

export const isStream = (headers: IncomingHttpHeaders): boolean =>
  headers["content-type"]?.includes("text/event-stream") ?? false;
