// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// The nodes and cables that /fabric tells, and the findings on each.
import { get, hrefOf } from "./address.js";
import { setClock } from "./clock.js";
import { SIGNS, html } from "./dom.js";

// An end has its node, number, load and finding, and the cable's other end.
export const fabric = { nodes: new Map(), cables: [], edition: "" };

export const isSwitch = node => node.kind === "switch";

// "leaf2" for "MF0;leaf2:MQM8700/U1", and "big/L06/U2" for a director's chip.
function shortName(name) {
  const [, own, chip] = name.match(/^MF\d+;([^:]+):[^/]*(.*)/) || [];

  return own ? own + (chip === "/U1" ? "" : chip) : name.trim();
}

// Returns whether there is a new edition.
export async function loadFabric() {
  const map = await get("fabric", { unless: fabric.edition });

  if (!map) return false;
  const { nodes } = map, order = new Intl.Collator("en", { numeric: true });

  setClock(map);
  for (const node of nodes) {
    Object.assign(node, { ends: new Map(), findings: [], short: shortName(node.name),
                          next: nodes[node.next_of_host] || node });
  }
  fabric.cables = map.cables.map(([a, aNum, b, bNum, state, rate, aLoad, bLoad]) => {
    const end = { node: nodes[a], num: aNum, load: aLoad, state, rate };

    end.peer = { node: nodes[b], num: bNum, load: bLoad, state, rate, peer: end };
    nodes[a].ends.set(aNum, end);
    nodes[b].ends.set(bNum, end.peer);
    return end;
  });
  nodes.sort((a, b) => order.compare(a.short, b.short));
  nodes.forEach((node, rank) => { node.rank = rank; });
  fabric.nodes = new Map(nodes.map(node => [node.guid, node]));
  fabric.edition = map.edition;
  return true;
}

export const endsOf = node => [...node.ends.values()];

export function endAt({ guid, num }) {
  return fabric.nodes.has(guid) ? fabric.nodes.get(guid).ends.get(num) : undefined;
}

// All adapters of a node's host; any other node is alone.
export function adaptersOf(node) {
  const all = [node];

  for (let other = node.next; other !== node; other = other.next) all.push(other);
  return all.sort((a, b) => a.rank - b.rank);
}

// The findings come worst first, and so do each node's.
export function placeFindings(findings) {
  for (const node of fabric.nodes.values()) {
    node.findings = [];
    for (const end of node.ends.values()) end.finding = null;
  }
  for (const finding of findings) {
    const { port, peer, affected, cause } = finding;
    const ends = [port, peer, ...cause === "congestion" ? [] : affected];
    const nodes = ends.map(end => end && fabric.nodes.get(end.guid));
    const own = endAt(port);

    for (const node of new Set(nodes.filter(Boolean))) node.findings.push(finding);
    if (own && !own.finding) own.finding = own.peer.finding = finding;
  }
}

// The finding on a cable, or on the dead switch that it hangs on.
export const findingAt = end => end.finding || [end, end.peer]
  .flatMap(({ node }) => isSwitch(node) ? node.findings : [])
  .find(finding => !finding.port.num);

export const severityRank = finding =>
  finding ? Object.keys(SIGNS).indexOf(finding.severity) : 3;

export const worstOf = findings =>
  [...findings].sort((a, b) => severityRank(a) - severityRank(b))[0];

export const stateText = ({ state, rate }) =>
  state === "unreachable" ? "unknown" : rate ? `${state}, ${rate}` : state;

export const badge = finding => finding && html("b", { class: finding.severity },
  `${SIGNS[finding.severity]} ${finding.cause}`);

// Of an end as a finding names it. Port 0 is a whole switch.
export const endText = ({ name, num }) =>
  num ? `${shortName(name)} port ${num}` : shortName(name);

export const named = end => ({ ...end.node, num: end.num });

export const cableLink = (port, peer) =>
  html("a", { href: hrefOf(port, port.num) },
       endText(port) + (peer ? ` to ${endText(peer)}` : ""));

export const nodeLink = node => html("a", { href: hrefOf(node) }, shortName(node.name));
