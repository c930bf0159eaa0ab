// Keeps a page current. The server renders everything: this fetches the address
// in main's data-live, and copies over what differs.
"use strict";

const period = 1500;
const mostLines = 5000;
const main = document.querySelector("main");
const button = document.getElementById("live");
let paused = false;

function show(state) {
  button.textContent = button.dataset.state = state;
  button.title = { Live: "Pause updates", Paused: "Resume updates", Offline: "The manager is not answering, so this page may be out of date" }[state];
}

// XMLHttpRequest parses the page itself, so no string ever becomes markup here.
function load(address) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", address);
    request.responseType = "document";
    request.timeout = 10000;
    request.onloadend = () => resolve(request.response?.querySelector("main"));
    request.send();
  });
}

// follow adds lines to the log, and stays at its end unless the reader has scrolled away.
function follow(log, lines) {
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  log.append(...lines);
  while (log.childElementCount > mostLines) {
    log.firstElementChild.remove();
    document.getElementById("trimmed").hidden = false;
  }
  if (atEnd) log.scrollTop = log.scrollHeight;
}

// update changes nodes in place, so that focus, selection and open details last.
function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.id === "log") return follow(old, fresh.children);
  if (old.hasAttribute("data-keep")) return;

  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }

  const key = (node) => `${node.nodeName} ${node.dataset?.key ?? node.id ?? ""}`;
  const spare = Map.groupBy(old.childNodes, key);
  const children = [...fresh.childNodes].map((child) => {
    const kept = spare.get(key(child))?.shift();
    if (kept) update(kept, child);
    return kept ?? child;
  });
  for (const unused of spare.values()) unused.forEach((node) => node.remove());

  // An element that is moved loses its focus and its scroll position, so text
  // moves around elements, and other elements around the one in focus.
  let next = null;
  let nextElement = null;
  for (const child of children.reverse()) {
    const element = child.nodeType === Node.ELEMENT_NODE;
    const placed = element ? child.nextElementSibling === nextElement || child.contains(document.activeElement) : child.nextSibling === next;
    if (child.parentNode !== old || !placed) old.insertBefore(child, next);
    next = child;
    if (element) nextElement = child;
  }
}

async function refresh() {
  if (!paused && !document.hidden) {
    const fresh = await load(main.dataset.live);
    if (!paused) {
      const failed = !fresh || fresh.hasAttribute("data-failed");
      if (fresh && (!failed || main.hasAttribute("data-failed"))) update(main, fresh);
      show(failed ? "Offline" : "Live");
    }
  }
  button.hidden = !main.dataset.live;
  if (main.dataset.live) setTimeout(refresh, period);
}

// A session's pages are under a path of their own. Storage, unlike a cookie, belongs to one port,
// so the path is kept there, and a bookmark or a pasted address is taken to its place under it.
function findSession() {
  const wanted = main.querySelector("[data-wanted]")?.dataset.wanted;
  const key = "pitcrew-root" + document.body.dataset.prefix; // one address may have several consoles
  const root = localStorage.getItem(key);
  if (document.body.dataset.root) localStorage.setItem(key, document.body.dataset.root);
  else if (wanted && root && !location.pathname.startsWith(root + "/")) location.replace(root + wanted + location.hash);
}

try {
  findSession();
} catch {
  // The browser allows no storage. The session's own addresses still work.
}

const log = document.getElementById("log");
if (log?.hasAttribute("data-tail")) log.scrollTop = log.scrollHeight;

if (main.dataset.live) {
  button.hidden = false;
  button.addEventListener("click", () => show((paused = !paused) ? "Paused" : "Live"));
  show(main.hasAttribute("data-failed") ? "Offline" : "Live");
  setTimeout(refresh, period);
}
