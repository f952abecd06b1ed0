// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// The switches by tier, as links that flow to fit any width. Hosts fold into them,
// but for those that a finding is about.
import { address, hrefOf } from "./address.js";
import { SIGNS, classes, count, element, html, show } from "./dom.js";
import { adaptersOf, endsOf, fabric, hostName, isOfAHost, isSwitch, subjectText } from "./fabric.js";
import { drawWires, loadClass } from "./wires.js";

// With more switches, those whose names differ in a last number share a caption.
const FULL_NAME_LIMIT = 60;
const HOST_LIMIT = 40;

const peers = node => endsOf(node).map(end => end.peer.node);

let tabStop = null;

// Leaves have many hosts; a manager or two may sit on any switch.
function findTiers(switches, hosts) {
  const most = Math.max(0, ...hosts.values());
  const isHub = s => hosts.get(s) < most &&
    peers(s).filter(peer => hosts.get(peer) > hosts.get(s)).length > hosts.get(s);
  const left = new Set(switches), tiers = [];
  let tier = switches.filter(s => hosts.get(s) > Math.min(2, most / 4) && !isHub(s));

  while (left.size) {
    if (!tier.length) tier = [...left];
    tier.forEach(s => left.delete(s));
    tiers.unshift(tier.sort((a, b) => a.rank - b.rank));
    tier = [...new Set(tier.flatMap(peers))].filter(s => left.has(s));
  }
  return tiers;
}

function families(tier) {
  const byStem = new Map();

  for (const node of tier) {
    if (!byStem.has(node.stem)) byStem.set(node.stem, []);
    byStem.get(node.stem).push(node);
  }
  return [...byStem];
}

// Of its busiest port, in either direction; or null.
function loadOf(node) {
  const loads = endsOf(node).flatMap(end => [end.load, end.peer.load]).filter(l => l !== null);

  return loads.length ? Math.max(...loads) : null;
}

// A chosen host is named in the box, as a line would seem to lead to the next row.
function switchBox(node, label, view, isLarge) {
  const { at, hosts, chosen, routed, rails } = view, findings = view.findingsAt(node);
  const [worst] = findings, load = loadOf(node), rail = rails.find(end => end.peer.node === node);
  const byLoad = at.colour === "load";
  const loadText = load === null ? "load unknown" : `busiest link ${load}%`;
  const detail = !node.present ? `out of sight${at.job ? " now" : ""}` :
    byLoad ? loadText : hosts.get(node) ? count(hosts.get(node), "adapter") : "no hosts";

  return html("a", {
    "data-key": node.guid, href: hrefOf(node, 0, at),
    tabindex: node.guid === tabStop ? 0 : -1,
    class: classes("switch", byLoad ? loadClass(load) : worst && worst.severity,
                   !node.present && "absent", chosen.has(node) && "chosen",
                   routed && !routed.has(node) && "unused"),
    title: [`${node.name} (${node.guid}): ${detail}`, ...findings.slice(0, 10).map(
      f => `${f.severity} ${f.cause}: ${subjectText(f)}`)].join("\n"),
  }, worst && SIGNS[worst.severity] + (isLarge ? " " : ""), label,
  isLarge && html("small", {}, detail),
  rail && html("span", { class: "rail" }, `↳ ${rail.node.short}`));
}

function tierRow(tier, number, view) {
  const isLarge = view.hosts.size <= FULL_NAME_LIMIT;
  const family = ([stem, nodes]) => nodes.length === 1 ?
    switchBox(nodes[0], nodes[0].short, view) :
    html("div", { class: "family", "data-key": stem }, html("small", {}, stem),
         nodes.map(node => switchBox(node, node.tail || node.short, view)));

  return html("div", { class: isLarge ? "tier" : "tier dense" },
    html("h3", { class: "quiet" }, html("span", {}, `Tier ${number}`)),
    isLarge ? tier.map(node => switchBox(node, node.short, view, true)) :
      families(tier).map(family));
}

function hostRow({ findingsAt, at }) {
  const hosts = [...fabric.nodes.values()].map(node => [node, findingsAt(node).find(isOfAHost)])
    .filter(([node, finding]) => finding && !isSwitch(node) && adaptersOf(node)[0] === node);

  return hosts.length && html("div", { class: "tier", "data-key": "hosts" },
    html("h3", { class: "quiet" }, html("span", {}, "Hosts with a finding of their own")),
    hosts.slice(0, HOST_LIMIT).map(([node, { severity }]) =>
      html("a", { href: hrefOf(node, 0, at), class: `host ${severity}` },
           `${SIGNS[severity]} ${hostName(node)}`)),
    hosts.length > HOST_LIMIT && `and ${hosts.length - HOST_LIMIT} more`);
}

// `node` or the cable at `end` is chosen, and `routes` are a job's ends; each may be absent.
export function drawPicture({ node, end, routes, findingsAt }) {
  const ends = end ? [end, end.peer] : node && !isSwitch(node) ? adaptersOf(node).flatMap(endsOf) : [];
  const switches = [...fabric.nodes.values()]
    .filter(s => isSwitch(s) && (s.present || s.ends.size));
  const hosts = new Map(switches.map(
    s => [s, peers(s).filter(peer => !isSwitch(peer) && !peer.inner).length]));
  const tiers = findTiers(switches, hosts);
  const view = {
    at: address(), hosts, findingsAt, rails: ends.filter(e => !isSwitch(e.node)),
    chosen: new Set([node, ...ends.map(e => e.peer.node)]),
    routed: routes && new Set(routes.flatMap(({ end: e }) => [e.node, e.peer.node])),
  };

  if (tiers.length && !switches.some(s => s.guid === tabStop)) tabStop = tiers[0][0].guid;
  show("tiers", tiers.map((tier, i) => tierRow(tier, tiers.length - i, view)), hostRow(view));
  drawWires({ node, end, routes, findingsAt });
}

// Scrolls no further than it takes to see the chosen cable or switch.
export function revealChosen() {
  const chosen = element("marked").querySelector(".chosen") || element("tiers").querySelector(".chosen");

  if (chosen) chosen.scrollIntoView({ block: "nearest" });
}

// The picture is one stop for the Tab key, and the arrows move within it.
element("tiers").addEventListener("keydown", event => {
  const boxes = [...element("tiers").querySelectorAll(".switch")];
  const from = event.target.getBoundingClientRect();
  const sideways = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const down = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const distance = box => {
    const to = box.getBoundingClientRect(), dy = (to.y - from.y) * down;

    return dy > 4 ? 20 * dy + Math.abs(to.x - from.x) : Infinity;
  };
  const next = sideways ? boxes[boxes.indexOf(event.target) + sideways] : down &&
    boxes.map(box => [distance(box), box]).filter(([d]) => d < Infinity)
      .sort((a, b) => a[0] - b[0]).map(([, box]) => box)[0];

  if (!next || !boxes.includes(event.target)) return;
  event.preventDefault();
  event.target.tabIndex = -1;
  next.tabIndex = 0;
  tabStop = next.dataset.key;
  next.focus();
});
