// What web/src/glue.rs calls.

import { type ClangRequest, submitThroughClang } from "./clang";
import { submit } from "./client";
import type { Method, ModuleName } from "./messages";

export { allowClang, hasClang, mayFetchClang } from "./clang";
export { likelyModule } from "./client";
export { Editor } from "./editor";

export function submitJob(
  method: Method,
  argument: unknown,
  module: ModuleName,
  onResult: (value: unknown) => void,
  onFailure: (message: string) => void,
  onProgress: (done: number, total: number, isDownload: boolean) => void,
  clangRequest: ClangRequest | null,
): () => void {
  const job = { method, argument, onResult, onFailure, onProgress: (done: number, total: number) => onProgress(done, total, false) };
  return clangRequest ? submitThroughClang(job, module, clangRequest, (done, total) => onProgress(done, total, true)) : submit(job, module);
}

export function decode(bytes: Uint8Array): Promise<unknown> {
  return new Promise((onResult, onFailure) => submit({ method: "decode", argument: bytes, onResult, onFailure }));
}

/** The address of a file of the site, which need not be where the page is. */
export function siteUrl(file: string): string {
  return new URL(file, import.meta.url).href;
}

/** These two keep the JSON of a long text out of WebAssembly's memory, which strings are slow to enter. */
export function storeJson(storage: Storage, key: string, value: unknown): void {
  storage.setItem(key, JSON.stringify(value));
}

export function loadJson(storage: Storage, key: string): unknown {
  return JSON.parse(storage.getItem(key) ?? "null");
}

/** The clipboard is missing on plain HTTP, and may refuse. */
export async function copyText(text: string): Promise<void> {
  await navigator.clipboard.writeText(text);
}

export function saveFile(name: string, text: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
