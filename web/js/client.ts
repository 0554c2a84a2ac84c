// The one worker of a page, and the queue of jobs before it.

import type { Method, Reply } from "./messages";
import { loadWasm, startThread, type Thread } from "./platform";

/** A worker that is silent for this long has hung. */
const PATIENCE_MS = 60_000;
/** A job that nobody waits for may finish within this time, which is cheaper than a new worker. */
const GRACE_MS = 400;

export interface Job {
  method: Method;
  argument: unknown;
  onResult(value: unknown): void;
  onFailure(message: string): void;
  onProgress?(done: number, total: number): void;
}

const queue: Job[] = [];
let running: { job: Job; wanted: boolean; deadline: ReturnType<typeof setTimeout> } | undefined;
let thread: Thread | undefined;
let module: WebAssembly.Module | undefined;
let loading = false;

/** Queues a job. After the returned function is called, the job reports nothing more. */
export function submit(job: Job): () => void {
  queue.push(job);
  // The caller may be in the middle of something, and hears of the job only later.
  queueMicrotask(advance);
  return () => cancel(job);
}

/** Starts to fetch the compiler, unless that has been done. It is kept, so a new worker downloads nothing. */
export function preload(): void {
  if (module || loading) return;
  loading = true;
  loadWasm(new URL(COMPILER_WASM, import.meta.url)).then(
    (loaded) => {
      loading = false;
      module = loaded;
      advance();
    },
    (error: Error) => {
      loading = false;
      for (const job of queue.splice(0)) job.onFailure(`The compiler could not be loaded: ${error.message}`);
    },
  );
}

function cancel(job: Job): void {
  const place = queue.indexOf(job);
  if (place >= 0) queue.splice(place, 1);
  if (running?.job === job && running.wanted) {
    running.wanted = false;
    clearTimeout(running.deadline);
    running.deadline = setTimeout(giveUp, GRACE_MS);
  }
}

function advance(): void {
  if (!module) return preload();
  const job = running ? undefined : queue.shift();
  if (!job) return;
  running = { job, wanted: true, deadline: setTimeout(giveUp, PATIENCE_MS) };
  try {
    const request = { method: job.method, argument: job.argument, module: thread ? undefined : module };
    thread ??= start();
    thread.send(request);
  } catch (error) {
    receive({ kind: "crash", message: String(error) });
  }
}

function start(): Thread {
  const started = startThread(new URL(WORKER_SCRIPT, import.meta.url), (reply) => {
    if (thread === started) receive(reply);
  });
  return started;
}

function giveUp(): void {
  receive({ kind: "crash", message: `it gave no sign of life for ${PATIENCE_MS / 1000} seconds` });
}

function receive(reply: Reply): void {
  if (reply.kind === "crash") {
    thread?.stop();
    thread = undefined;
  }
  if (!running) return;
  const { job, wanted, deadline } = running;
  if (reply.kind === "progress") {
    if (!wanted) return;
    clearTimeout(deadline);
    running.deadline = setTimeout(giveUp, PATIENCE_MS);
    return job.onProgress?.(reply.done, reply.total);
  }
  clearTimeout(deadline);
  running = undefined;
  advance();
  if (!wanted) return;
  if (reply.kind === "result") job.onResult(reply.value);
  else job.onFailure(reply.kind === "crash" ? `The compiler stopped: ${reply.message}` : reply.message);
}
