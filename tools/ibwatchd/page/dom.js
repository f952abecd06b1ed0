// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// Builds elements. Strings only ever become text, since any host sets its name.

export const SIGNS = { critical: "✖", warning: "▲", info: "●" };

function fill(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key === "click") element.addEventListener(key, value);
    else element.setAttribute(key, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag),
       attributes, children);

export const show = (id, ...children) =>
  document.getElementById(id).replaceChildren(...children.flat().filter(Boolean));

export const endText = end =>
  end.num ? `${end.name} port ${end.num}` : end.name;

export const timeText = seconds =>
  new Date(seconds * 1000).toLocaleString("sv-SE");
