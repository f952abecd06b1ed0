// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// The controls that change the address, and where the focus goes when it has changed.
import { address, go, href } from "./address.js";
import { element } from "./dom.js";
import { revealChosen } from "./picture.js";
import { matchesOf, search } from "./search.js";

const TYPING_MS = 200;

// `shown` is the address as it was last followed, and `opener` the link that opened the view.
let shown = { guid: "", num: 0 }, opener = null, redraw = () => {};
let typingTimer = 0, isTyping = false;

// A field keeps what was typed into it, unless its own part of the address has changed.
function setControls(at) {
  const windows = element("since"), other = windows.options[windows.length - 1];

  other.textContent = `since ${at.since}`;
  windows.value = at.since;
  other.hidden = windows.selectedIndex >= 0;
  other.selected = !other.hidden;
  element("colour").value = at.colour;
  if (!isTyping && at.q !== shown.q) element("search").value = at.q;
  if (!at.job || ["job", "from", "until"].every(key => at[key] === shown[key])) return;
  Object.entries({ hosts: at.job, from: at.from, until: at.until })
    .forEach(([id, value]) => { element(id).value = value; });
}

// Beside the picture a view leaves room to show its cable there; on a phone it comes first.
function enterView(from) {
  if (!element("detail").contains(from) && from !== document.body) opener = from;
  element("detail").scrollTop = 0;
  if (getComputedStyle(element("detail")).position === "sticky") revealChosen();
  element("title").focus({ preventScroll: true });
  element("title").scrollIntoView({ block: "nearest" });
}

function follow() {
  const at = address(), from = document.activeElement;
  const hasMoved = at.guid !== shown.guid || at.num !== shown.num;

  setControls(at);
  shown = at;
  redraw();
  if (!hasMoved || isTyping) return;
  if (!element("detail").hidden) enterView(from);
  else if (opener && opener.isConnected) opener.focus();
}

// One search is one step in the browser's history, however many keys it took.
// It opens a sole result, and else closes the view. Only typing on takes the place of that view.
async function followTyping() {
  const q = element("search").value.trim(), from = location.hash;
  const matches = q ? matchesOf(await search(q).catch(() => ({}))) : [];
  const [{ node, num }] = matches.length === 1 ? matches : [{ node: { guid: "" }, num: 0 }];
  const to = href(q ? { q, guid: node.guid, num } : { q });

  // The user may have typed on, or opened something else, while the search was under way.
  if (q !== element("search").value.trim() || location.hash !== from || to === href({})) return;
  const goesOn = isTyping && (!shown.guid || q.startsWith(shown.q));

  history[goesOn ? "replaceState" : "pushState"](null, "", to);
  isTyping = true;
  follow();
}

const close = () => go(address().guid ? { guid: "", num: 0 } : { q: "" });

element("search").addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(followTyping, TYPING_MS);
});
element("search").addEventListener("keydown", async ({ key, target }) => {
  if (key !== "Enter") return;
  clearTimeout(typingTimer);
  await followTyping();
  isTyping = false;
  if (!element("detail").hidden) enterView(target);
});
element("since").addEventListener("change", ({ target }) => target.value && go({ since: target.value }));
element("colour").addEventListener("change", ({ target }) => go({ colour: target.value }));
element("job").addEventListener("submit", event => {
  const [job, from, until] = ["hosts", "from", "until"].map(id => element(id).value.trim());

  event.preventDefault();
  go({ job, from, until });
});
element("close").addEventListener("click", close);
addEventListener("keydown", event => {
  if (event.key !== "Escape") return;
  event.preventDefault();
  close();
});
addEventListener("hashchange", () => {
  clearTimeout(typingTimer);
  isTyping = false;
  follow();
});

// Calls `draw` now, and whenever the address has changed.
export function followAddress(draw) {
  redraw = draw;
  follow();
}
