// One worker, and the jobs that wait for it.

import type { Method, ModuleName, Reply } from "./messages";
import { loadWasm, startThread, type Thread } from "./platform";

/** A worker that is silent for this long has hung. */
const MAX_SILENCE_MS = 60_000;
/** A job that nobody waits for may finish within this time, which is cheaper than a new worker. */
const GRACE_MS = 400;

export interface Job {
  method: Method;
  argument: unknown;
  onResult(value: unknown): void;
  onFailure(message: string): void;
  onProgress?(done: number, total: number): void;
}

export interface WorkerFiles {
  /** clang has none here, since its worker fetches its own. */
  module?: URL;
  script: URL;
}

export class JobQueue {
  private readonly waiting: Job[] = [];
  private running?: { job: Job; wanted: boolean };
  private watchdog?: ReturnType<typeof setTimeout>;
  private thread?: Thread;
  /** It is kept, so a new worker does not download it again. */
  private module?: WebAssembly.Module;
  private loading = false;

  constructor(
    private readonly files: WorkerFiles,
    /** Passes on a job that is for another module. */
    private readonly redirect: (job: Job, module: ModuleName) => void,
    private readonly graceMs = GRACE_MS,
  ) {}

  add(job: Job): void {
    this.waiting.push(job);
    this.advance();
  }

  cancel(job: Job): void {
    const place = this.waiting.indexOf(job);
    if (place >= 0) this.waiting.splice(place, 1);
    if (this.running?.job === job && this.running.wanted) {
      this.running.wanted = false;
      this.giveUpAfter(this.graceMs);
    }
  }

  /** Starts to fetch the module, unless that has been done. */
  load(): void {
    if (!this.files.module || this.module || this.loading) return;
    this.loading = true;
    loadWasm(this.files.module).then(
      (module) => {
        this.loading = false;
        this.module = module;
        this.advance();
      },
      (error: Error) => {
        this.loading = false;
        // A job that hears of its failure may cancel another.
        for (let job; (job = this.waiting.shift()); ) job.onFailure(`The compiler could not be loaded: ${error.message}`);
      },
    );
  }

  private advance(): void {
    if (this.files.module && !this.module) return this.load();
    const job = this.running ? undefined : this.waiting.shift();
    if (!job) return;
    this.running = { job, wanted: true };
    this.giveUpAfter(MAX_SILENCE_MS);
    try {
      const request = { method: job.method, argument: job.argument, module: this.thread ? undefined : this.module };
      this.thread ??= this.start();
      // The bytes of a query are made for its job alone, so they move to the worker without a copy.
      this.thread.send(request, job.method === "answer" ? [(job.argument as [Uint8Array<ArrayBuffer>])[0].buffer] : []);
    } catch (error) {
      // Whoever adds a job may be in the middle of something, and hears of it only later.
      queueMicrotask(() => this.receive({ kind: "crash", message: String(error) }));
    }
  }

  private start(): Thread {
    const started = startThread(this.files.script, (reply) => {
      if (this.thread === started) this.receive(reply);
    });
    return started;
  }

  private giveUpAfter(milliseconds: number): void {
    const message = `it gave no sign of life for ${MAX_SILENCE_MS / 1000} seconds`;
    clearTimeout(this.watchdog);
    this.watchdog = setTimeout(() => this.receive({ kind: "crash", message }), milliseconds);
  }

  private receive(reply: Reply): void {
    if (reply.kind === "crash") {
      this.thread?.stop();
      this.thread = undefined;
    }
    if (!this.running) return;
    const { job, wanted } = this.running;
    if (reply.kind === "progress") {
      if (!wanted) return;
      this.giveUpAfter(MAX_SILENCE_MS);
      return job.onProgress?.(reply.done, reply.total);
    }
    clearTimeout(this.watchdog);
    this.running = undefined;
    this.advance();
    if (!wanted) return;
    if (reply.kind === "redirect") return this.redirect(Object.assign(job, { argument: reply.argument }), reply.module);
    if (reply.kind === "result") job.onResult(reply.value);
    else job.onFailure(reply.kind === "crash" ? `The compiler stopped: ${reply.message}` : reply.message);
  }
}
