// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// Finds nodes as the command line does, or else by a part of their name or GUID.
import { get, hrefOf } from "./address.js";
import { count, folded, html } from "./dom.js";
import { adaptersOf, badge, endsOf, fabric, isSwitch, titleOf, worstEnd, worstOf } from "./fabric.js";

const FIRST_MATCHES = 16, MATCH_LIMIT = 200;

const hasDigits = (guid, text) => text.length > 5 && guid && guid.includes(text.replace(/^0x/, ""));

async function findNodes(text) {
  const lower = text.toLowerCase();
  const { guids, why } = await get("nodes", { node: text }).catch(error => {
    if (!(error instanceof RangeError)) throw error;
    return { guids: [], why: error.message };
  });
  const parts = guids.length ? [] : [...fabric.nodes.values()].filter(node =>
    [node.name, node.short].some(name => name.toLowerCase().includes(lower)) ||
    [node.guid, ...node.port_guids || []].some(guid => hasDigits(guid, lower)));

  return parts.length ? { text, guids: parts.map(node => node.guid) } : { text, guids, why };
}

// Takes apart what we print, such as `"leaf1" port 3 to …`, `host gpu07` or `"name" (0x…)`.
function readPrinted(text) {
  const [, node, num] = text.match(/^(?:host |switch )?(.*?)(?: port (\d+)(?: to .*)?)?[.,:]?$/s);
  const [, guid] = node.match(/\((0x[\da-f]{16})\)$/i) || node.match(/…([\da-f]{6})$/i) || [];

  return { name: guid || node.replace(/^"(.*)"$/s, "$1"), num: Number(num) };
}

// A node may really have such a name, so the text is tried as it is first.
export async function search(text) {
  const found = await findNodes(text), { name, num } = readPrinted(text);

  if (!found.why || name === text || !name) return found;
  return { ...await findNodes(name), num };
}

// Where a match leads: to the port whose number or GUID was typed, or to the worst rail that matches.
function placeOf(nodes, text, port) {
  if (port && nodes.length === 1) return { node: nodes[0], num: port };
  const ends = isSwitch(nodes[0]) ? [] : nodes.flatMap(endsOf);
  const typed = ends.find(({ node, num }) => node.ends.size > 1 && node.port_guids &&
    node.port_guids[num - 1] !== node.guid && hasDigits(node.port_guids[num - 1], text.toLowerCase()));

  return typed || { node: ends.length ? worstEnd(ends).node : nodes[0], num: 0 };
}

// One node, perhaps with a port's number, for each host or switch.
export function matchesOf({ text, guids = [], num }) {
  const nodes = new Set(guids.map(guid => fabric.nodes.get(guid)).filter(Boolean));

  return [...new Set([...nodes].map(node => adaptersOf(node)[0]))].sort((a, b) => a.rank - b.rank)
    .map(first => placeOf(adaptersOf(first).filter(node => nodes.has(node)), text, num));
}

function stateOf(adapters) {
  const ends = adapters.flatMap(endsOf), up = ends.filter(end => end.state === "up");

  if (!fabric.isCurrent) return "unknown";
  return adapters.some(node => node.present) ? `${up.length} of ${count(ends.length, "link")} up` :
    "out of sight";
}

export function matchList(found) {
  const matches = matchesOf(found).map(({ node, num }) =>
    ({ node, num, worst: worstOf(adaptersOf(node).flatMap(fabric.findingsAt)) }));
  const links = [...matches.filter(match => match.worst), ...matches.filter(match => !match.worst)]
    .slice(0, MATCH_LIMIT).map(({ node, num, worst }) =>
      html("a", { href: hrefOf(node, num), "data-key": node.guid }, `${titleOf(node)} `,
           badge(worst) || html("span", { class: "quiet" }, stateOf(adaptersOf(node)))));

  return [
    folded(links, FIRST_MATCHES, items => items),
    matches.length > MATCH_LIMIT && `These are ${MATCH_LIMIT} of ${matches.length}. `,
    found.why && html("span", { class: "unknown" }, found.why),
  ];
}
