// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// A host with all its rails, or a switch with all its ports.
import { href, hrefOf } from "./address.js";
import { ageText, timeText } from "./clock.js";
import { html, joined, quiet, table } from "./dom.js";
import {
  adaptersOf, badge, endText, endsOf, fabric, findingAt, isSwitch, named, nodeLink, stateText, titleOf,
} from "./fabric.js";
import { reportBody, verdictLine } from "./findings.js";

const loadText = ({ load }) => load === null ? "–" : `${load}%`;

function endRow(end, own, isShown) {
  return [
    html("a", { href: hrefOf(end.node, end.num), "aria-current": isShown && "true" }, own),
    nodeLink(end.peer.node, endText(named(end.peer))),
    stateText(end), `${loadText(end)} / ${loadText(end.peer)}`, badge(findingAt(end)),
  ];
}

function portRows(node) {
  return Array.from({ length: node.last_port }, (_, i) => i + 1).map(num =>
    node.ends.has(num) ? endRow(node.ends.get(num), String(num)) : [
      String(num), html("span", { class: "quiet" }, "no known cable"), "", "",
      badge(fabric.findingsAt(node).find(({ port }) => port.guid === node.guid && port.num === num)),
    ]);
}

function deviceLine(node) {
  const { name, guid, port_guids: ports = [], firmware, psid, booted } = node;

  return quiet(joined([
    name, `GUID ${guid}`,
    ...ports.map((port, i) => port && port !== guid && `port ${i + 1} is ${port}`),
    firmware && `firmware ${firmware}`, psid && `PSID ${psid}`,
    booted && `started ${timeText(booted)}${fabric.file ? "" : `, ${ageText(booted)} ago`}`,
  ], " · "));
}

// The report is the daemon's answer about this host or switch; `shown` is the rail below.
export function nodeView(node, report, shown) {
  const adapters = adaptersOf(node);
  const rows = isSwitch(node) ? portRows(node) : adapters.flatMap(endsOf).map(
    end => endRow(end, endText(named(end)).replace(`${titleOf(node)} `, ""), end === shown));
  const job = href({ job: node.host || node.guid, list: "", guid: "", num: 0 });

  return [
    deviceLine(node),
    adapters.length > 1 && html("details", {}, html("summary", {}, "Its other adapters"),
                                adapters.filter(other => other !== node).map(deviceLine)),
    report && [verdictLine(report, true), reportBody(report)],
    table([isSwitch(node) ? "Port" : "Rail", "Peer", "Link", "Out / in", ""], rows),
    !isSwitch(node) && quiet(html("a", { href: job }, "Look at a job on it")),
  ];
}
