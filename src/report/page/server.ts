import { hash } from "node:crypto";
import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { childFoldersIn } from "../../experiment/children.js";
import { spineFile } from "../../record/record.js";
import type { ReportedMethod } from "../method.js";
import { reportOf } from "../report.js";
import { readSource } from "../source.js";
import { transcriptsOf } from "../transcripts.js";
import { asHtml, shown } from "./html.js";

interface ServedExperiments {
  /** The experiment at the root address. */
  readonly first: string;
  /** Asked at each request, so that a new experiment appears. */
  list(): { dir: string; name: string }[];
}

interface Reply {
  readonly status: number;
  readonly body?: string;
  readonly headers?: Readonly<Record<string, string>>;
}

const addressOf = (dir: string): string => `/${hash("sha256", dir).slice(0, 16)}`;

/** Serves the experiments' pages on loopback, and gives the URL. An address is looked up among them, and never becomes a path. */
export async function serve(
  served: ServedExperiments,
  port: number,
  methods: readonly ReportedMethod[],
): Promise<string> {
  let last: { stamp: string; page: string; transcripts: ReturnType<typeof transcriptsOf> } | undefined;

  const answer = ({ method, headers, url = "", socket }: IncomingMessage): Reply => {
    // Another site's name may resolve to this address, and its scripts could then read every transcript.
    if (!["127.0.0.1", "localhost"].some((name) => headers.host?.toLowerCase() === `${name}:${socket.localPort}`))
      return { status: 403, body: "The Host header names another site." };
    if (method !== "GET" && method !== "HEAD")
      return { status: 405, body: "This view is read-only.", headers: { Allow: "GET, HEAD" } };
    const [path, query] = url.split("?");
    const listed = served.list();
    const dir = path === "/" ? served.first : listed.find((each) => addressOf(each.dir) === path)?.dir;
    if (!dir) return { status: 404, body: "There is no such experiment here." };

    const changed = [dir, ...childFoldersIn(dir)]
      .map((own) => statSync(spineFile(own)))
      .map(({ size, mtimeMs }) => [size, mtimeMs]);
    const place = new URLSearchParams(query).get("run");
    const stamp = `"${hash("sha256", JSON.stringify([dir, changed, listed]))}"`;
    if (headers["if-none-match"] === stamp) return { status: 304 };
    // A reload always reads the experiment again, as the stamp does not cover its blobs.
    if (last?.stamp !== stamp || (place === null && headers["if-none-match"] === undefined)) {
      const source = readSource(dir, methods);
      const transcripts = transcriptsOf(source);
      const experiments = listed.map((each) => ({
        name: each.name,
        href: addressOf(each.dir),
        isThis: each.dir === dir,
      }));
      last = { stamp, transcripts, page: asHtml(reportOf(source), { places: [...transcripts.keys()], experiments }) };
    }

    if (place === null)
      return { status: 200, body: last.page, headers: { "Content-Type": "text/html; charset=utf-8", ETag: stamp } };
    const read = last.transcripts.get(place);
    return read
      ? { status: 200, body: shown([read()]), headers: { "Content-Type": "application/json" } }
      : { status: 404, body: "There is no such run." };
  };

  const server = createServer((request, response) => {
    let reply: Reply;
    try {
      reply = answer(request);
    } catch (error) {
      reply = { status: 500, body: (error as Error).message };
    }
    response.writeHead(reply.status, { ...HEADERS, ...reply.headers }).end(reply.body);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}

const HEADERS = {
  "Content-Type": "text/plain; charset=utf-8",
  "Cache-Control": "no-store",
  "X-Content-Type-Options": "nosniff",
  "X-Frame-Options": "DENY",
  "Cross-Origin-Resource-Policy": "same-origin",
};
