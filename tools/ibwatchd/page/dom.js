// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// Builds elements. Strings only ever become text, since any host sets its name.

export const SIGNS = { critical: "✖", warning: "▲", info: "●" };

export const element = id => document.getElementById(id);

const tidy = children => children.flat(Infinity).filter(Boolean);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value || value === 0) node.setAttribute(name, value);
  }
  node.append(...tidy(children));
  return node;
}

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag),
       attributes, children);

export const classes = (...names) => tidy(names).join(" ");

export const quiet = (...text) => html("p", { class: "quiet" }, text);

export const legendKey = (kind, text) => html("span", { class: `key ${kind}` }, text);

export const table = (headings, rows) => html("table", {},
  html("thead", {}, html("tr", {}, headings.map(heading => html("th", {}, heading)))),
  rows.map(cells => html("tr", {}, cells.map(cell => html("td", {}, cell)))));

// The first few items, and the rest behind a line that says how many they are.
export const folded = (items, few, wrap) => items.length <= few + 1 ? wrap(items) : [
  wrap(items.slice(0, few)),
  html("details", { class: "more" }, html("summary", {}, `${items.length - few} more`),
       wrap(items.slice(few))),
];

export const joined = (items, between) =>
  items.filter(Boolean).flatMap((item, i) => i ? [between, item] : [item]);

export const count = (n, one, many = `${one}s`) =>
  `${n.toLocaleString("en")} ${n === 1 ? one : many}`;

function update(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  updateChildren(old, fresh);
}

// A child is the same one by its data-key, or else by its place among its like.
function byIdentity(parent) {
  const seen = new Map();

  return new Map([...parent.childNodes].map(node => {
    const kind = `${node.nodeName} ${node.dataset && node.dataset.key}`;

    seen.set(kind, (seen.get(kind) || 0) + 1);
    return [`${kind} ${seen.get(kind)}`, node];
  }));
}

function updateChildren(parent, model) {
  const old = byIdentity(parent), fresh = byIdentity(model);

  for (const [identity, node] of old) {
    if (!fresh.has(identity)) node.remove();
  }
  let next = parent.firstChild;
  for (const [identity, wanted] of fresh) {
    const node = old.get(identity) || wanted;

    if (node !== wanted) update(node, wanted);
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

// Changes only what differs, so that focus, selection and open lists stay.
export function show(id, ...children) {
  const focus = document.activeElement;

  updateChildren(element(id), html("div", {}, children));
  if (focus !== document.activeElement) focus.focus({ preventScroll: true });
}
