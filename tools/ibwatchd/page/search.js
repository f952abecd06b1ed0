// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// Finds nodes as the command line does, or else by a part of their name or GUID.
import { get, hrefOf } from "./address.js";
import { count, html } from "./dom.js";
import { adaptersOf, badge, endsOf, fabric, worstOf } from "./fabric.js";
import { titleOf } from "./node.js";

const MATCH_LIMIT = 100;

export async function search(text) {
  const lower = text.toLowerCase();
  const { guids, why } = await get("nodes", { node: text }).catch(error => {
    if (!(error instanceof RangeError)) throw error;
    return { guids: [], why: error.message };
  });
  const parts = guids.length ? [] : [...fabric.nodes.values()].filter(node =>
    node.name.toLowerCase().includes(lower) ||
    lower.length > 5 && node.guid.includes(lower.replace(/^0x/, "")));

  return parts.length ? { guids: parts.map(node => node.guid) } : { guids, why };
}

// One node for each host.
export function matchesOf({ guids }) {
  const nodes = guids.map(guid => fabric.nodes.get(guid)).filter(Boolean);

  return [...new Set(nodes.map(node => adaptersOf(node)[0]))].sort((a, b) => a.rank - b.rank);
}

function stateOf(adapters, isCurrent) {
  const ends = adapters.flatMap(endsOf), up = ends.filter(end => end.state === "up");

  if (!adapters.some(node => node.present)) return "out of sight";
  return isCurrent ? `${up.length} of ${count(ends.length, "link")} up` : "unknown";
}

export function matchList(found, isCurrent) {
  const matches = matchesOf(found).map(node =>
    ({ node, worst: worstOf(adaptersOf(node).flatMap(adapter => adapter.findings)) }));

  return [
    [...matches.filter(match => match.worst), ...matches.filter(match => !match.worst)]
      .slice(0, MATCH_LIMIT).map(({ node, worst }) =>
        html("a", { href: hrefOf(node), "data-key": node.guid }, `${titleOf(node)} `,
             badge(worst) || html("span", { class: "quiet" },
                                  stateOf(adaptersOf(node), isCurrent)))),
    matches.length > MATCH_LIMIT && `and ${matches.length - MATCH_LIMIT} more `,
    found.why && html("span", { class: "unknown" }, found.why),
  ];
}
