// Takes jobs to the compilers. Each module has a worker of its own, and both are fetched when first needed.

import files from "built:compilers";
import type { ModuleName } from "./messages";
import { type Job, JobQueue } from "./queue";

const queues = new Map<ModuleName, JobQueue>();
let lastModule: ModuleName = "checker";

function queueOf(module: ModuleName): JobQueue {
  const queue = queues.get(module) ?? new JobQueue(files[module], enqueue);
  queues.set(module, queue);
  return queue;
}

function enqueue(job: Job, module: ModuleName): void {
  lastModule = module;
  queueOf(module).add(job);
}

/**
 * Queues a job. A module passes on a job that is for another, so `module` may be a guess. After the returned function
 * is called, the job reports nothing more.
 */
export function submit(job: Job, module = lastModule): () => void {
  enqueue(job, module);
  return () => {
    for (const queue of queues.values()) queue.cancel(job);
  };
}

/** Starts to fetch a module that is about to be needed. */
export function preload(module: ModuleName): void {
  queueOf(module).load();
}

/** A quick guess at the module for an input, which saves fetching one only to be sent to another. */
export function likelyModule(source: string, target?: string, cpu?: string): ModuleName {
  if (!/^[ \t]*(define |declare |target |name:|bb\.\d)/m.test(source)) return "checker";
  const clue = target ?? cpu ?? /triple ?= ?"?(\w+)/.exec(source)?.[1] ?? "";
  if (/^(arm|thumb|cortex)/.test(clue)) return "arm";
  return /^(amdg|gfx)/.test(clue) ? "amdgpu" : "hexagon";
}
