// What a worker and its client say to each other.

import type { Target } from "./backlit";

/** The exports of web/worker/src/lib.rs. */
export type Method = "compile" | "check" | "answer" | "report" | "describe" | "decode";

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
  /** The request is for the compiler of another target. */
  | { kind: "redirect"; target: Target }
  /** The worker must not be used again. */
  | { kind: "crash"; message: string };
