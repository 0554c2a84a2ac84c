// The two things that browsers and Node do differently: loading WebAssembly, and running a worker.

import type { Reply, Request } from "./messages";

const inNode = typeof process === "object" && Boolean(process.versions?.node) && typeof Worker === "undefined";

/** Node's modules are fetched this way so that bundlers do not look for them. */
const nodeThreads = () => process.getBuiltinModule("node:worker_threads");

export async function loadWasm(url: URL): Promise<WebAssembly.Module> {
  if (url.protocol === "file:" && inNode) return WebAssembly.compile(process.getBuiltinModule("node:fs").readFileSync(url));
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url.href} gave status ${response.status}`);
  // Streaming insists on a content type that not every static host sends.
  return WebAssembly.compileStreaming(new Response(response.body, { headers: { "content-type": "application/wasm" } }));
}

/** The client's end of a worker. */
export interface Thread {
  send(request: Request, transfer: ArrayBuffer[]): void;
  stop(): void;
}

export function startThread(script: URL, receive: (reply: Reply) => void): Thread {
  if (inNode) {
    const worker = new (nodeThreads().Worker)(script, { execArgv: [], resourceLimits: { stackSizeMb: 8 } });
    worker.on("message", receive).on("error", (error) => receive({ kind: "crash", message: error.message }));
    // An idle worker lets the process end. While it is busy, the client's watchdog keeps the process alive.
    worker.unref();
    return { send: (request, transfer) => worker.postMessage(request, transfer), stop: () => void worker.terminate() };
  }
  // A worker must be of the page's own origin, but may import a script from any.
  const foreign = script.origin !== location.origin;
  const importer = () => new Blob([`import ${JSON.stringify(script.href)};`], { type: "text/javascript" });
  const url = foreign ? URL.createObjectURL(importer()) : script.href;
  const worker = new Worker(url, { type: "module", name: "backlit" });
  worker.addEventListener("message", (event: MessageEvent<Reply>) => receive(event.data));
  worker.addEventListener("error", (event) => receive({ kind: "crash", message: event.message || "its script did not load" }));
  return {
    send: (request, transfer) => worker.postMessage(request, transfer),
    stop() {
      worker.terminate();
      URL.revokeObjectURL(url);
    },
  };
}

/** The worker's end. Returns the way to reply. */
export function listen(receive: (request: Request) => void): (reply: Reply, transfer?: ArrayBuffer[]) => void {
  if (typeof addEventListener === "undefined") {
    const port = nodeThreads().parentPort?.on("message", receive);
    return (reply, transfer) => port?.postMessage(reply, transfer);
  }
  addEventListener("message", (event: MessageEvent<Request>) => receive(event.data));
  return (reply, transfer) => postMessage(reply, { transfer });
}
