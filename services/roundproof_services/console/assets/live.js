
// Keeping an open page up to date. It asks for itself again, and changes only the nodes that differ
// inside each `data-live`, so that focus, scrolling, selections and open details stay as they are.
// It polls because a browser keeps only six streams open to one host, and staff keep more tabs.
const RENEW_MS = 500, RENEW_HIDDEN_MS = 15000, PATIENCE_MS = 4000;
let version = '"none"', heardAt = Date.now(), wake = () => {};

async function renew() {
  const answer = await fetch(new URL(document.body.dataset.renewFrom, location.origin), {
    headers: { "If-None-Match": version },
    redirect: "manual", // A proxy sends a session that has ended to its sign-in page.
    signal: AbortSignal.timeout(10 * PATIENCE_MS),
  });
  if (answer.type === "opaqueredirect" || [401, 403].includes(answer.status)) return "signed-out";
  if (answer.status === 304) return null;
  if (!answer.ok) return "lost-touch";
  const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (!fresh.getElementById("freshness")) return "signed-out"; // It is not the console's page.
  version = answer.headers.get("ETag") ?? '"none"';
  for (const part of document.querySelectorAll("[data-live]")) {
    const renewed = fresh.getElementById(part.id);
    if (renewed) renewChildren(part, renewed);
  }
  return null;
}

function keyOf(node) {
  const key = node.getAttribute?.("id") ?? node.dataset?.key ?? "";
  // A link is known by its target, or Enter might follow another one than was focused.
  return `${node.nodeName} ${key} ${node.getAttribute?.("href") ?? ""}`;
}

function renewChildren(old, fresh) {
  const unused = new Map();
  for (const node of old.childNodes) {
    const key = keyOf(node);
    unused.has(key) ? unused.get(key).push(node) : unused.set(key, [node]);
  }
  const wanted = [...fresh.childNodes].map((node) => {
    const kept = unused.get(keyOf(node))?.shift();
    return kept ? renewNode(kept, node) : node;
  });
  const hasFocus = (node) => node.contains(document.activeElement);
  for (const node of [...unused.values()].flat()) {
    if (hasFocus(node)) node.dataset.gone = ""; // It goes once the reader has moved on.
    else node.remove();
  }
  let next = old.firstChild;
  for (const node of wanted) {
    while (next?.dataset?.gone !== undefined) next = next.nextSibling;
    // Moving a node takes its focus, so the others move round that one.
    if (node === next || hasFocus(node)) next = node.nextSibling;
    else old.insertBefore(node, next);
  }
}

function renewNode(old, fresh) {
  if (old.isEqualNode(fresh)) return old;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return old;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    value === null ? old.removeAttribute(name) : old.setAttribute(name, value);
  }
  renewChildren(old, fresh);
  return old;
}

function warn(trouble) {
  for (const id of ["lost-touch", "signed-out"]) document.getElementById(id).hidden = id !== trouble;
  document.body.classList.toggle("has-lost-touch", trouble !== null);
  if (trouble === null) heardAt = Date.now();
  const silence = document.querySelector("[data-silence]");
  const minutes = Math.floor((Date.now() - heardAt) / 60000);
  const text = minutes ? silence.dataset.silence.replace("#", minutes) : "";
  if (silence.textContent !== text) silence.textContent = text;
}

async function keepRenewing() {
  let trouble = null, took = 0;
  // Asking again without a sign-in would bring up the browser's prompt, again and again.
  while (trouble !== "signed-out") {
    await new Promise((resume) => {
      wake = resume;
      setTimeout(resume, document.hidden ? RENEW_HIDDEN_MS : Math.max(RENEW_MS, took));
    });
    const began = performance.now(), slow = setTimeout(warn, PATIENCE_MS, "lost-touch");
    trouble = await renew().catch(() => "lost-touch");
    took = Math.min(performance.now() - began, PATIENCE_MS);
    clearTimeout(slow);
    warn(trouble);
  }
}

document.addEventListener("visibilitychange", () => wake());
document.addEventListener("DOMContentLoaded", keepRenewing);
