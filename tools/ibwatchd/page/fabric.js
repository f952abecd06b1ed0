// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// The nodes and cables that /fabric tells, and the findings on each.
import { get, hrefOf } from "./address.js";
import { setClock } from "./clock.js";
import { SIGNS, html } from "./dom.js";

// An end has its node, number, state and load, and the cable's other end.
// `findingsAt` has the findings that are open now, as placeFindings() gives them.
export const fabric = {
  nodes: new Map(), cables: [], edition: "", isCurrent: false, markOptions: null, file: null,
  findingsAt: () => [],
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
    Object.assign(node, { ends: new Map(), next: nodes[node.next_of_host] || node });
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

// By its own GUID or that of a port, in either case.
export const nodeAt = guid => fabric.nodes.get(guid.toLowerCase()) || guid &&
  [...fabric.nodes.values()].find(({ port_guids: ports = [] }) => ports.includes(guid.toLowerCase()));

export function endAt({ guid, num }) {
  return fabric.nodes.has(guid) ? fabric.nodes.get(guid).ends.get(num) : undefined;
}

// All adapters of a node's host; any other node is alone.
export function adaptersOf(node) {
  const all = [node];

  for (let other = node.next; other !== node; other = other.next) all.push(other);
  return all.sort((a, b) => a.rank - b.rank);
}

export const titleOf = node => adaptersOf(node).length > 1 && node.host || node.short;

export const hostName = node => !node.ambiguous && node.host || titleOf(node);

// A finding names a whole host or switch by port 0.
export const isOfAHost = ({ port }) =>
  Boolean(port) && !port.num && fabric.nodes.has(port.guid) && !isSwitch(fabric.nodes.get(port.guid));

function nodesOf(finding) {
  const { port, peer, affected, cause } = finding;
  const nodes = [port, peer, ...cause === "congestion" ? [] : affected]
    .map(end => end && fabric.nodes.get(end.guid)).filter(Boolean);

  return isOfAHost(finding) ? nodes.flatMap(adaptersOf) : nodes;
}

// Its own; those of a dead switch; links that are slow alike; or those that fail with a host or switch.
function cablesOf({ port, affected, cause, part }) {
  const isGroup = part && (port.num ? cause === "shape" : cause !== "shape");

  if (cause === "switch_down" && fabric.nodes.has(port.guid)) return endsOf(fabric.nodes.get(port.guid));
  return [port, ...isGroup ? affected : []].map(endAt).filter(Boolean);
}

// Returns a function that gives those at a node or at an end, in the order that they came in.
export function placeFindings(findings) {
  const placed = new Map();

  for (const finding of findings.filter(({ port }) => port)) {
    for (const at of new Set([...nodesOf(finding), ...cablesOf(finding).flatMap(e => [e, e.peer])])) {
      if (!placed.has(at)) placed.set(at, []);
      placed.get(at).push(finding);
    }
  }
  return at => placed.get(at) || [];
}

export const findingAt = end => fabric.findingsAt(end)[0];

const severityRank = finding =>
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

// Of an end as a finding names it. Port 0 is the whole node.
export const endText = end => end.num ? `${nameOf(end)} port ${end.num}` : nameOf(end);

export const named = ({ node, num }) => ({ guid: node.guid, name: node.name, num });

export function subjectText(finding) {
  const { port, peer, hosts = [] } = finding;

  if (!port) return "the whole fabric";
  if (port.num) return endText(port) + (peer ? ` to ${endText(peer)}` : "");
  if (!isOfAHost(finding)) return fabric.nodes.has(port.guid) ? `switch ${nameOf(port)}` : port.name;
  return `host ${hostName(fabric.nodes.get(port.guid))}` +
         (hosts.length > 1 ? ` and ${hosts.length - 1} more` : "");
}

// Of a finding, or of anything else that has a port and a peer.
export const subjectLink = finding =>
  html("a", { href: hrefOf(finding.port, finding.port.num) }, subjectText(finding));

export const nodeLink = (node, text = nameOf(node)) => html("a", { href: hrefOf(node) }, text);
