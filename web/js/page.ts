// Starts the playground, and keeps it available offline and up to date.

import examples from "built:examples";
import { preload } from "./client";
import { loadInterface, startPage } from "./interface";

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

// A first visit opens an example in assembly.
if (!location.hash) preload("checker");
try {
  await loadInterface();
  startPage(root, examples);
  await firstOutput();
} catch (error) {
  (root.firstElementChild ?? root).textContent = `Backlit could not be loaded. Reload the page to try again. (${error})`;
}
// Plain HTTP and some private windows have no service workers. The page then works online only.
keepOffline().catch(() => {});
