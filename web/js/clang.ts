// Sends the source of a job through clang before the compiler gets it. clang is large, so it is fetched only once the
// user has agreed, and its worker is kept for as long as it can be.

import { submit } from "./client";
import type { ModuleName } from "./messages";
import { type Job, JobQueue } from "./queue";

/** These two are in web/views/src/translation.rs. */
export interface ClangRequest {
  flags: string[];
  files: [name: string, text: string][];
}

export interface Translation {
  ir: string;
  messages: string;
}

const CONSENT_KEY = "backlit.clang";
/** Starting clang anew takes seconds, so a request that nobody waits for may take this long. */
const GRACE_MS = 10_000;
const MAX_KEPT_TRANSLATIONS = 8;

let queue: JobQueue | undefined;
let isAllowed = false;
let downloaded: Promise<unknown> | undefined;
const watchers = new Set<(done: number, total: number) => void>();
/** A change of view asks again for the same source, and an error for the last good one. The newest comes last. */
const translations = new Map<string, Translation>();

export function hasClang(): boolean {
  return CLANG_WORKER !== "";
}

export function mayFetchClang(): boolean {
  try {
    return hasClang() && (isAllowed || localStorage.getItem(CONSENT_KEY) !== null);
  } catch {
    return false;
  }
}

export function allowClang(): void {
  isAllowed = true;
  try {
    localStorage.setItem(CONSENT_KEY, "allowed");
  } catch {
    // Without storage the question comes again on the next visit.
  }
}

function clang(): JobQueue {
  return (queue ??= new JobQueue({ script: new URL(CLANG_WORKER, import.meta.url) }, () => {}, GRACE_MS));
}

/** Typing cancels jobs, but never this one. */
function download(): Promise<unknown> {
  const onProgress = (done: number, total: number) => watchers.forEach((watcher) => watcher(done, total));
  downloaded ??= new Promise((onResult, onFailure) => clang().add({ method: "compile", argument: null, onResult, onFailure, onProgress }));
  downloaded.catch(() => (downloaded = undefined));
  return downloaded;
}

/** As `submit`, for a job whose argument is a list with the bytes of a query. */
export function submitThroughClang(job: Job, module: ModuleName, request: ClangRequest, onDownload: (done: number, total: number) => void): () => void {
  const key = JSON.stringify(request);
  let isWanted = true;
  let hasProgress = false;
  let cancel = () => {};
  const watcher = (done: number, total: number) => {
    hasProgress = true;
    onDownload(done, total);
  };
  const compile = (translation: Translation) => {
    translations.delete(key);
    translations.set(key, translation);
    for (const old of [...translations.keys()].slice(0, -MAX_KEPT_TRANSLATIONS)) translations.delete(old);
    cancel = submit({ ...job, argument: [...(job.argument as [Uint8Array]), translation] }, module);
  };
  const translate = () => {
    const own: Job = { method: "compile", argument: request, onResult: (value) => compile(value as Translation), onFailure: job.onFailure };
    if (hasProgress) onDownload(0, 0);
    clang().add(own);
    cancel = () => clang().cancel(own);
  };
  const known = translations.get(key);
  if (known) {
    compile(known);
  } else {
    watchers.add(watcher);
    const failed = () => job.onFailure("clang could not be downloaded. Your text is safe.");
    void download().then(() => isWanted && translate(), () => isWanted && failed()).finally(() => watchers.delete(watcher));
  }
  return () => {
    isWanted = false;
    watchers.delete(watcher);
    cancel();
  };
}
