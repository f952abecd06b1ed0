// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// A host with all its rails, or a switch with all its ports.
import { href, hrefOf } from "./address.js";
import { html, quiet, table } from "./dom.js";
import {
  adaptersOf, badge, endText, endsOf, findingAt, isSwitch, named, severityRank,
  stateText,
} from "./fabric.js";
import { findingList, notes, verdictLine } from "./findings.js";

const hostName = node =>
  adaptersOf(node).length > 1 ? node.short.split(" ")[0] : node.short;

export const titleOf = node => isSwitch(node) ? node.short : hostName(node);

const railsOf = node => adaptersOf(node).flatMap(
  adapter => endsOf(adapter).sort((a, b) => a.num - b.num));

// The rail to show first: the one with the worst finding, or one that is not up.
export function worstRail(node) {
  const rank = end => 2 * severityRank(findingAt(end)) + (end.state === "up");

  return railsOf(node).sort((a, b) => rank(a) - rank(b))[0];
}

const loadText = ({ load }) => load === null ? "–" : `${load}%`;

function endRow(end, own) {
  return [
    html("a", { href: hrefOf(end.node, end.num) }, own),
    html("a", { href: hrefOf(end.peer.node) }, endText(named(end.peer))),
    stateText(end), `${loadText(end)} / ${loadText(end.peer)}`, badge(findingAt(end)),
  ];
}

function portRows(node) {
  return Array.from({ length: node.last_port }, (_, i) => i + 1).map(num =>
    node.ends.has(num) ? endRow(node.ends.get(num), String(num)) : [
      String(num), html("span", { class: "quiet" }, "no known cable"), "", "",
      badge(node.findings.find(({ port }) => port.guid === node.guid && port.num === num)),
    ]);
}

// The report is the daemon's answer about this host or switch.
export function nodeView(node, report) {
  const rows = isSwitch(node) ? portRows(node) : railsOf(node).map(
    end => endRow(end, endText(named(end)).replace(`${hostName(node)} `, "")));

  return [
    quiet(adaptersOf(node).length > 1 ? "" : `${node.name} · ${node.guid} `,
          !isSwitch(node) && html("a", { href: href({ job: hostName(node), guid: "" }) },
                                  "Look at a job on it")),
    report && [verdictLine(report), findingList(report.findings), notes(report.caveats)],
    table([isSwitch(node) ? "Port" : "Rail", "Peer", "Link now", "Out / in", ""], rows),
  ];
}
