// Keeps the parts marked data-live up to date, and works the keys. The pages work without it.

const LOST_AFTER_MS = 10000;
const parts = new Map(); // For each part's id: when it was fetched, and its HTML then.

async function refresh(part) {
  const known = parts.get(part.id);
  const answer = await fetch(part.dataset.live || location.href, {
    signal: AbortSignal.timeout(LOST_AFTER_MS),
  });
  if (!answer.ok) throw new Error(answer.statusText);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  const fresh = page.getElementById(part.id);
  // Selected text is left for the reader to copy, but it must not hide a new alarm.
  const copying = part.id !== "attention" && part.contains(getSelection().anchorNode);
  if (!fresh || fresh.outerHTML === known.html || (copying && !getSelection().isCollapsed)) return;
  known.html = fresh.outerHTML;
  replace(part, fresh);
}

// What the reader has opened, or has reached with the Tab key, stays so.
function replace(part, fresh) {
  const name = (details) => details.closest("[id]").id;
  const open = new Set([...part.querySelectorAll("details[open]")].map(name));
  for (const details of fresh.querySelectorAll("details")) details.open = open.has(name(details));
  const controls = (root) => [...root.querySelectorAll("a, button, summary")];
  const focused = part.contains(document.activeElement) && document.activeElement.outerHTML;
  part.replaceChildren(...document.importNode(fresh, true).childNodes);
  part.dataset.every = fresh.dataset.every;
  controls(part).find((control) => control.outerHTML === focused)?.focus({ preventScroll: true });
  filter();
  if (part.id === "clip") play();
}

async function keepUp() {
  for (const part of document.querySelectorAll("[data-live]")) {
    if (!parts.has(part.id)) parts.set(part.id, { at: Date.now(), html: part.outerHTML });
    const known = parts.get(part.id);
    if (!part.isConnected || !(Date.now() - known.at >= 1000 * part.dataset.every)) continue;
    known.at = Date.now();
    const lost = await refresh(part).then(() => false, () => true);
    document.getElementById("lost").hidden = !lost;
  }
  const count = document.querySelector("[data-count]")?.dataset.count;
  document.title = (count > 0 ? `(${count}) ` : "") + document.title.replace(/^\(\d+\) /, "");
  setTimeout(keepUp, 250);
}

function filter() {
  const words = document.getElementById("find")?.value.trim().toLowerCase();
  for (const row of words === undefined ? [] : document.querySelectorAll(".list > li")) {
    row.hidden = !row.textContent.toLowerCase().includes(words);
  }
}

// From just before the alert, which is where the clip's link points.
function play() {
  const video = document.querySelector("#clip video");
  if (!video) return;
  video.muted = true;
  video.currentTime = Number(video.src.split("#t=")[1]);
  video.play().catch(() => {}); // A browser may want a click first.
}

addEventListener("input", filter);
addEventListener("keydown", (event) => {
  const combined = event.ctrlKey || event.metaKey || event.altKey;
  if (combined || event.repeat || event.target.matches("input")) return;
  const key = CSS.escape(event.key.toUpperCase());
  if (key === "V") play();
  document.querySelector(`[aria-keyshortcuts="${key}"]`)?.click();
});
play();
keepUp();
