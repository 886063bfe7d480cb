// Keeps the static site for use offline. `publish` puts SITE above this: {version, pages, files, python}.
// All but the pages have their version in their address, so a page decides which version runs.

const PYTHON = "react-playground/python";
const PREFIX = `react-playground/site/${registration.scope}#`;
const PATIENCE_MS = 3000;
const address = (path) => new URL(path, registration.scope).href;

async function keepPython() {
  const cache = await caches.open(PYTHON);
  for (const path of SITE.python) if (!(await cache.match(address(path)))) await cache.add(address(path));
}

async function install() {
  // The page may be fetching the same megabytes.
  await navigator.locks.request(PYTHON, keepPython);
  const pages = SITE.pages.map((path) => new Request(address(path), { cache: "no-cache" }));
  await (await caches.open(PREFIX + SITE.version)).addAll([...pages, ...SITE.files.map(address)]);
  await skipWaiting();
}

async function forgetOldVersions() {
  const others = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== PREFIX + SITE.version);
  // A tab may still be showing the latest of them.
  for (const name of others.slice(0, -1)) await caches.delete(name);
  const [cache, current] = [await caches.open(PYTHON), SITE.python.map(address)];
  for (const { url } of await cache.keys()) if (url.startsWith(address("python/")) && !current.includes(url)) await cache.delete(url);
  await clients.claim();
}

async function page(request) {
  const url = new URL(request.url);
  const folder = url.pathname.replace(/\/?(index\.html)?$/, "/");
  const kept = await caches.match(url.origin + folder, { cacheName: PREFIX + SITE.version });
  if (!kept) return fetch(request);
  // As a file host would, or the page's relative addresses would be wrong.
  if (!/\/(index\.html)?$/.test(url.pathname)) return Response.redirect(url.origin + folder + url.search);
  const fresh = await fetch(url, { cache: "no-cache", signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
  return fresh?.ok && !fresh.redirected ? fresh : kept;
}

addEventListener("install", (event) => event.waitUntil(install()));
addEventListener("activate", (event) => event.waitUntil(forgetOldVersions()));
addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.mode === "navigate") event.respondWith(page(request));
  else if (request.url.startsWith(address("app-"))) event.respondWith(caches.match(request).then((kept) => kept ?? fetch(request)));
});
