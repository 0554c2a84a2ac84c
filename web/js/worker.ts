// A worker: runs one request at a time in one module.

import load, * as methods from "built:compiler";
import type { Reply, Request } from "./messages";
import { listen } from "./platform";
import { reporting } from "./worker-imports";

const reply = listen((request) => void serve(request));
reporting.progress = (done, total) => reply({ kind: "progress", done, total });

async function serve({ method, argument, module }: Request): Promise<void> {
  try {
    if (module) await load({ module_or_path: module });
    const value = methods[method](argument);
    reply({ kind: "result", value }, value instanceof Uint8Array ? [value.buffer as ArrayBuffer] : []);
  } catch (thrown) {
    // The compiler refuses a request by throwing its reply. An error has left its memory in doubt.
    if (thrown instanceof Object && "kind" in thrown) reply({ ...thrown, argument } as Reply);
    else reply({ kind: "crash", message: reporting.panic ?? String(thrown) });
  }
}
