// Starts the playground, and keeps it available offline and up to date.

import firstExamples from "built:first-examples";
import { preload } from "./client";
import { loadInterface, Playground } from "./interface";

const root = document.getElementById("backlit") as HTMLElement;

let touched = false;
for (const name of ["keydown", "pointerdown", "input"]) addEventListener(name, () => (touched = true), { capture: true, once: true });

// A new release can take over while this one is still loading, so listen from the start.
const workers: ServiceWorkerContainer | undefined = navigator.serviceWorker;
let controlled = Boolean(workers?.controller);
workers?.addEventListener("controllerchange", () => {
  // The first controller is this very release. Someone who is at work is asked before a reload.
  if (controlled && touched) dispatchEvent(new Event("backlit:release"));
  else if (controlled) location.reload();
  controlled = true;
});

// The service worker keeps the cache of this name for as long as a tab holds this lock.
const release = document.querySelector<HTMLMetaElement>("meta[name=release]")?.content;
void navigator.locks?.request(`backlit ${new URL(".", location.href)} ${release}`, { mode: "shared" }, () => new Promise(() => {})).catch(() => {});

/** The service worker fetches the whole site, which must not hold up the first output. */
function firstOutput(): Promise<void> {
  return new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!root.querySelector("[aria-busy=false]")) return;
      observer.disconnect();
      resolve();
    });
    observer.observe(root, { subtree: true, childList: true, attributeFilter: ["aria-busy"] });
  });
}

async function keepOffline(): Promise<void> {
  const registration = await navigator.serviceWorker.register("service-worker.js", { updateViaCache: "none" });
  const lookForRelease = () => void registration.update().catch(() => {});
  lookForRelease();
  document.addEventListener("visibilitychange", lookForRelease);
}

const allExamples = async () => (await import("built:examples")).default;

function isFirstExample(fragment: string): boolean {
  return firstExamples.some(({ id }) => fragment === `#example=${id}`);
}

/** Whether the page may start with any example: one that the address names, or one that the tab had before a reload. */
function needsAllExamples(): boolean {
  if (location.hash.startsWith("#example=") && !isFirstExample(location.hash)) return true;
  try {
    return sessionStorage.length !== 0;
  } catch {
    return false;
  }
}

/** Starts the page. Most visits fetch the rest of the examples only after the first output, or at the first touch. */
async function start(): Promise<void> {
  let hasAll = needsAllExamples();
  const [examples] = await Promise.all([hasAll ? allExamples() : firstExamples, loadInterface()]);
  const addExamples = async () => {
    const all = await allExamples();
    if (!hasAll) playground.setExamples(all);
    hasAll = true;
  };
  const tryToAddExamples = () => void addExamples().catch(() => {});
  // The page hears of a link to an example only once it has them all.
  addEventListener("hashchange", (event) => {
    if (hasAll || !event.isTrusted || !location.hash.startsWith("#example=")) return;
    event.stopImmediatePropagation();
    void addExamples().catch(() => {}).then(() => setTimeout(() => dispatchEvent(new Event("hashchange"))));
  });
  const playground = new Playground(root, examples);
  for (const name of ["keydown", "pointerdown"]) addEventListener(name, tryToAddExamples, { capture: true, once: true });
  await firstOutput();
  tryToAddExamples();
}

// A first visit opens an example in assembly.
if (!location.hash) preload("checker");
try {
  await start();
} catch (error) {
  (root.firstElementChild ?? root).textContent = `Backlit could not be loaded. Reload the page to try again. (${error})`;
}
// Plain HTTP and some private windows have no service workers. The page then works online only.
keepOffline().catch(() => {});
