// Takes jobs to the compilers. Each target has a module and a worker of its own, which are fetched when first needed.

import files from "built:compilers";
import type { Target } from "./backlit";
import { type Job, JobQueue } from "./queue";

const queues = new Map<Target, JobQueue>();
let lastTarget: Target | undefined;

let noteFirstJob: () => void;
/** Settles once some job has ended, so that downloads that can wait do not hold up the first output. */
export const firstJobEnded = new Promise<void>((resolve) => (noteFirstJob = resolve));

function queueOf(target: Target): JobQueue {
  const queue = queues.get(target) ?? new JobQueue(files[target], { redirect: enqueue, ended: noteFirstJob });
  queues.set(target, queue);
  return queue;
}

function enqueue(job: Job, target: Target): void {
  lastTarget = target;
  queueOf(target).add(job);
}

/**
 * Queues a job. A compiler passes on a job that is not for its target, so `target` may be a guess. After the returned
 * function is called, the job reports nothing more.
 */
export function submit(job: Job, target?: Target): () => void {
  // A caller in JavaScript may name any target, and the compiler says what is wrong with that.
  enqueue(job, target && Object.hasOwn(files, target) ? target : (lastTarget ?? "hexagon"));
  return () => {
    for (const queue of queues.values()) queue.cancel(job);
  };
}

/** Starts to fetch a compiler that is about to be needed. */
export function preload(target: Target): void {
  queueOf(target).load();
}

/** A quick guess at the target of an input, which saves fetching one compiler only to be sent to another. */
export function likelyTarget(source: string, cpu?: string): Target | undefined {
  const clue = cpu ?? /triple ?= ?"?(\w+)/.exec(source)?.[1] ?? "";
  if (/^(arm|thumb|cortex)/.test(clue)) return "arm";
  if (/^(amdg|gfx)/.test(clue)) return "amdgpu";
  return clue.startsWith("hexagon") ? "hexagon" : undefined;
}
