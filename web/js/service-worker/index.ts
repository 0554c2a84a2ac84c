// Serves one whole release of the playground from a cache. A new release changes this script, which replaces the cache.

const worker = self as unknown as ServiceWorkerGlobalScope;
/** Supplied by web/scripts/bundle.ts. */
declare const RELEASE: { hash: string; files: string[] };

const { scope } = worker.registration;
// Several copies of Backlit may share an origin.
const prefix = `backlit ${scope} `;
const cacheName = prefix + RELEASE.hash;
const files = RELEASE.files.map((file) => new URL(file, scope).href);

async function install(): Promise<void> {
  // A name with a hash never changes its content, so what the page has just fetched will do.
  const requests = files.map((url) => new Request(url, { cache: /-\w{8}\.[\w.]+$/.test(url) ? "force-cache" : "no-cache" }));
  await (await caches.open(cacheName)).addAll(requests);
  await worker.skipWaiting();
}

async function activate(): Promise<void> {
  const outdated = (await caches.keys()).filter((name) => name.startsWith(prefix) && name !== cacheName);
  await Promise.all(outdated.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

async function respond(request: Request, file: string): Promise<Response> {
  const cached = await caches.match(file, { cacheName });
  // Some hosts redirect index.html to its folder, and a redirected response may not answer a navigation.
  return cached?.redirected ? new Response(cached.body, cached) : (cached ?? fetch(request));
}

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));
worker.addEventListener("fetch", (event) => {
  const path = event.request.url.replace(/[?#].*/s, "");
  const file = path === scope ? `${scope}index.html` : path;
  if (event.request.method === "GET" && files.includes(file)) event.respondWith(respond(event.request, file));
});
