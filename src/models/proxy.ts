import http from "node:http";
import https from "node:https";
import { getProxyForUrl } from "proxy-from-env";
import { InputError } from "../input/error.js";

/** How to connect to an address: directly, or through the proxy that HTTPS_PROXY and its kin name for it. */
export async function agentFor(url: URL, signal: AbortSignal): Promise<http.Agent> {
  const proxy = proxyFor(url);
  const isSecure = url.protocol === "https:";
  if (!proxy) return isSecure ? DIRECT.https : DIRECT.http;
  if (/^socks/i.test(proxy)) return new (await import("socks-proxy-agent")).SocksProxyAgent(proxy);
  // The signal closes a tunnel that never opens, which is not yet the request's own socket.
  return isSecure
    ? new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, { signal })
    : new (await import("http-proxy-agent")).HttpProxyAgent(proxy, { signal });
}

export function proxyFor(url: URL): string {
  const found = LOOPBACK.test(url.hostname) ? "" : getProxyForUrl(url.href);
  // A bare HOST:PORT is a plain HTTP proxy to curl, and the library takes it for one with TLS.
  const bare = found.replace(/^https:\/\//, "");
  const proxy = bare !== found && Object.values(process.env).includes(bare) ? `http://${bare}` : found;
  if (proxy && !(URL.canParse(proxy) && /^(https?|socks(4a?|5h?)?):/i.test(proxy)))
    throw new InputError(
      `The proxy for ${url.host}, in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY, is no address such as http://HOST:PORT.`,
    );
  return proxy;
}

/** Never proxied, as the proxy would connect to its own loopback. */
const LOOPBACK = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/;

/** Idle connections are dropped before a server would drop them, so that a send does not race its close. */
const KEEP_ALIVE = { keepAlive: true, timeout: 1000 };
const DIRECT = { http: new http.Agent(KEEP_ALIVE), https: new https.Agent(KEEP_ALIVE) };
