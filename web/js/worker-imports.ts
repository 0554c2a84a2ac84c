// What web/worker/src/lib.rs calls.

export const reporting: { progress?: (done: number, total: number) => void; panic?: string } = {};

const PROGRESS_INTERVAL_MS = 100;
let lastProgress = 0;

export function progressed(done: number, total: number): void {
  // The result follows the last function at once.
  if ((done !== 0 && done === total) || performance.now() - lastProgress < PROGRESS_INTERVAL_MS) return;
  lastProgress = performance.now();
  reporting.progress?.(done, total);
}

export function panicked(message: string): void {
  reporting.panic = message;
}
