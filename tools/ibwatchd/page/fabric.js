// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// The nodes and cables that /fabric tells, and the findings on each.
import { get, hrefOf } from "./address.js";
import { setClock } from "./clock.js";
import { SIGNS, html } from "./dom.js";

// An end has its node, number, load and finding, and the cable's other end.
export const fabric = {
  nodes: new Map(), cables: [], edition: "", isCurrent: false, markOptions: null, file: null,
};

export const isSwitch = node => node.kind === "switch";

// `short` is for people. A name that several nodes may have takes the end of the GUID.
function giveNames(node) {
  const name = (node.short || node.name).trim();

  node.tail = node.ambiguous ? `…${node.guid.slice(-6)}` : name.match(/\d*$/)[0];
  node.stem = node.ambiguous ? name : name.slice(0, name.length - node.tail.length);
  node.short = node.ambiguous ? `${name} ${node.tail}` : name;
}

// Returns whether there is a new edition.
export async function loadFabric() {
  const map = await get("fabric", { unless: fabric.edition });

  if (!map) return false;
  const { nodes } = map, order = new Intl.Collator("en", { numeric: true });

  setClock(map);
  for (const node of nodes) {
    Object.assign(node, { ends: new Map(), findings: [], next: nodes[node.next_of_host] || node });
    giveNames(node);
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
  Object.assign(fabric, { edition: map.edition, markOptions: map.mark_options, file: map.file });
  return true;
}

export const endsOf = node => [...node.ends.values()].sort((a, b) => a.num - b.num);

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
    if (!port) continue; // It is about the whole fabric.

    const ends = [port, peer, ...cause === "congestion" ? [] : affected];
    const nodes = ends.map(end => end && fabric.nodes.get(end.guid));
    const own = endAt(port);

    for (const node of new Set(nodes.filter(Boolean))) node.findings.push(finding);
    if (own && !own.finding) own.finding = own.peer.finding = finding;
  }
}

// Whether a finding at another place is about this cable too.
const covers = (end, { cause, port, affected }) => cause === "switch_down" ?
  [end, end.peer].some(({ node }) => node.guid === port.guid) :
  cause === "shape" && affected.some(other => [end, end.peer].includes(endAt(other)));

// The worst finding on a cable, on the dead switch that it hangs on, or on a group that it is in.
export const findingAt = end => worstOf([
  end.finding, ...[end, end.peer].flatMap(({ node }) => node.findings).filter(f => covers(end, f)),
].filter(Boolean));

export const severityRank = finding =>
  finding ? Object.keys(SIGNS).indexOf(finding.severity) : 3;

// The link to show first: the one with the worst finding, or one that is not up.
export function worstEnd(ends) {
  const rank = end => 2 * severityRank(findingAt(end)) + (end.state === "up");

  return [...ends].sort((a, b) => rank(a) - rank(b))[0];
}

export const worstOf = findings =>
  [...findings].sort((a, b) => severityRank(a) - severityRank(b))[0];

export const stateText = ({ state, rate }) =>
  state === "unreachable" ? "unknown" : rate ? `${state}, ${rate}` : state;

export const badge = finding => finding && html("b", { class: finding.severity },
  `${SIGNS[finding.severity]} ${finding.cause}`);

const nameOf = ({ guid, name }) => fabric.nodes.has(guid) ? fabric.nodes.get(guid).short : name;

// Of an end as a finding names it. Port 0 is a whole switch.
export const endText = end => end.num ? `${nameOf(end)} port ${end.num}` : nameOf(end);

export const named = ({ node, num }) => ({ guid: node.guid, name: node.name, num });

export const cableLink = (port, peer) =>
  html("a", { href: hrefOf(port, port.num) },
       endText(port) + (peer ? ` to ${endText(peer)}` : ""));

export const nodeLink = (node, text = nameOf(node)) => html("a", { href: hrefOf(node) }, text);
