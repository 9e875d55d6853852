// Requests to the server, with the key that seals this browser's cookie. See key-worker.js.

export const root = document.body.dataset.root;
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const keyPath = `${root}/browser-key`;

async function browserKey() {
  const found = await globalThis.caches?.match(keyPath).catch(() => null);
  return found ? found.text() : "";
}

/** Where service workers are off, as on plain HTTP across a network, there is no key. */
async function makeBrowserKey() {
  if (!(await navigator.serviceWorker?.register(`${root}/key-worker.js`))) return;
  if (!(await Promise.race([navigator.serviceWorker.ready, sleep(10_000)]))) return;
  if (await browserKey()) return;
  await (await caches.open("agentpost")).put(keyPath, new Response(crypto.randomUUID()));
}

/** A forced reload bypasses the service worker, so the page came without the key. */
export async function reloadWithKey() {
  const workers = navigator.serviceWorker;
  if (!document.querySelector("#sign-in") || workers?.controller || !(await browserKey())) return;
  const isActive = (await workers?.getRegistration())?.active;
  if (isActive && (await request(location.href, 30)).ok) location.reload();
}

export async function request(url, seconds, { signal, ...options } = {}) {
  const headers = { ...options.headers, "Agentpost-Browser-Key": await browserKey() };
  const signals = [AbortSignal.timeout(seconds * 1000), ...(signal ? [signal] : [])];
  return fetch(url, { ...options, headers, signal: AbortSignal.any(signals) });
}

/** Posts a form's content, and gives the server's JSON. A large upload needs more `seconds`. */
export async function post(url, body, seconds = 30) {
  const headers = { "X-Requested-With": "agentpost" };
  if (url.endsWith("/sign-in")) await makeBrowserKey().catch(() => {});
  return (await request(url, seconds, { method: "POST", body, headers })).json();
}
