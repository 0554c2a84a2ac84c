// What a worker and its client say to each other.

import type { Target } from "./backlit";

/** The exports of web/worker/src/lib.rs, and those of tools.rs beside it. */
export type Method = "compile" | "check" | "answer" | "report" | "describe" | "decode" | "run" | "pack" | "disassemble";

/**
 * Each target has a WebAssembly module. The checker is a small one that takes only Hexagon assembly, and the tools are
 * a large one with the simulator, the encoder and the repacker.
 */
export type ModuleName = Target | "checker" | "tools";

export interface Request {
  method: Method;
  argument: unknown;
  /** The compiler. It comes with the first request that a worker gets. */
  module?: WebAssembly.Module;
}

export type Reply =
  | { kind: "progress"; done: number; total: number }
  | { kind: "result"; value: unknown }
  /** The request was wrong. The worker is as good as before. */
  | { kind: "invalid"; message: string }
  /** The request is for another module. Its argument comes back, since the client may have given it away. */
  | { kind: "redirect"; module: ModuleName; argument: unknown }
  /** The worker must not be used again. */
  | { kind: "crash"; message: string };
