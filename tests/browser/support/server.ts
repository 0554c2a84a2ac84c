// A plain static host on a free loopback port.

import { existsSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";

const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

export interface Server {
  /** The address of the folder, with a slash at the end. It is a sub-path, as on a shared host. */
  url: string;
  /** Files that stand beside or in place of those of the folder. `null` is a file that is gone. */
  files: Map<string, string | null>;
  headers: Record<string, string>;
  /** The files that were asked for, in order. */
  requests: string[];
  close(): void;
}

export async function serve(folder: string, base = "/some/where/"): Promise<Server> {
  const state = { files: new Map<string, string | null>(), headers: {}, requests: [] as string[] };
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url ?? "", "http://127.0.0.1");
    const name = pathname.slice(base.length).replace(/(^|\/)$/, "$1index.html");
    const path = join(folder, name);
    const stored = existsSync(path) && statSync(path).isFile() ? readFileSync(path) : null;
    const body = state.files.has(name) ? state.files.get(name) : stored;
    state.requests.push(name);
    if (!pathname.startsWith(base) || !body) return void response.writeHead(404, state.headers).end();
    response.writeHead(200, { "content-type": TYPES[extname(name)] ?? "text/plain", ...state.headers }).end(body);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${base}`;
  return { ...state, url, close: () => server.close().closeAllConnections() };
}
