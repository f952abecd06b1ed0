// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// The fabric by tier. Hosts fold into their switch.
import { SIGNS, endText, svg } from "./dom.js";

const WIDTH = 1000, MARGIN = 60;
const LARGE = { width: 110, height: 38, gap: 10, tierGap: 56 };
const SMALL = { width: 22, height: 18, gap: 4, tierGap: 30 };
const LARGE_LIMIT = 48; // switches
const LINE_LIMIT = 400; // pairs of switches

const isSwitch = node => node.kind === "switch";
const peers = node => node.cables.map(cable => cable.peer);

// A switch's built-in aggregation node looks like a host, on every tier.
const hostsOf = node => peers(node).filter(
  peer => !isSwitch(peer) && !/Aggregation Node/.test(peer.name));

// Leaves have many hosts; a manager or two may sit on any switch.
function findTiers(switches) {
  const most = switches.reduce((n, s) => Math.max(n, hostsOf(s).length), 0);
  const isLeaf = s => hostsOf(s).length * 4 > most && !isHub(s);
  const isHub = s => hostsOf(s).length < most && peers(s).filter(isSwitch)
    .filter(p => hostsOf(p).length > hostsOf(s).length).length > hostsOf(s).length;
  const left = new Set(switches), tiers = [];
  let tier = switches.filter(isLeaf);

  while (left.size) {
    if (!tier.length) tier = [...left];
    tier.forEach(s => left.delete(s));
    tiers.unshift(tier.sort((a, b) => a.rank - b.rank));
    tier = [...new Set(tier.flatMap(peers))].filter(s => left.has(s));
  }
  return tiers;
}

function layOut(tiers, box) {
  const perRow = Math.floor((WIDTH - MARGIN) / (box.width + box.gap));
  const places = new Map(), labels = [];
  let top = 4;

  tiers.forEach((tier, t) => {
    const step = (WIDTH - MARGIN) / Math.min(tier.length, perRow);

    labels.push(svg("text", { y: top + 13, class: "left quiet" },
                    `Tier ${tiers.length - t}`));
    tier.forEach((node, i) => places.set(node, {
      x: MARGIN + step * (i % perRow + 0.5),
      y: top + box.height / 2 + Math.floor(i / perRow) * (box.height + box.gap),
    }));
    top += Math.ceil(tier.length / perRow) * (box.height + box.gap) + box.tierGap;
  });
  return { places, labels, height: top - box.tierGap + 4 };
}

const line = (a, b, attributes) =>
  svg("line", { x1: a.x, y1: a.y, x2: b.x, y2: b.y, ...attributes });

function drawCables(places, chosen) {
  const pairs = [...places.keys()].flatMap(a => [...new Set(peers(a))]
    .filter(b => places.has(b) && a.rank < b.rank).map(b => [a, b]));

  return pairs
    .filter(pair => pairs.length <= LINE_LIMIT || pair.includes(chosen))
    .map(([a, b]) => line(places.get(a), places.get(b), {
      class: [a, b].includes(chosen) ? "cable chosen" : "cable" }));
}

function drawBadCable(finding, a, b, choose) {
  return svg("g", { class: `bad ${finding.severity}`,
                    click: () => choose(finding.port.guid, finding.port.num) },
    svg("title", {}, `${finding.cause}: ${endText(finding.port)} to ` +
                     endText(finding.peer)),
    line(a, b),
    svg("text", { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 + 5 },
        SIGNS[finding.severity]));
}

function drawSwitch(node, at, box, { findings = [], chosen, choose }) {
  const hosts = hostsOf(node).length, worst = findings[0]?.severity;
  const sign = worst ? SIGNS[worst] : "";
  const name = node.name.length > 14 ? node.name.slice(0, 13) + "…" : node.name;
  const classes = ["switch", worst, worst && "marked", !node.present && "absent",
                   chosen && "chosen"];

  return svg("g", { class: classes.filter(Boolean).join(" "),
                    transform: `translate(${at.x} ${at.y})`,
                    click: () => choose(node.guid) },
    svg("title", {}, [`${node.name}, ${hosts} hosts`, ...findings.map(
      f => `${f.severity} ${f.cause}: ${endText(f.port)}`)].join("\n")),
    svg("rect", { x: -box.width / 2, y: -box.height / 2, rx: 3,
                  width: box.width, height: box.height }),
    box === SMALL ? svg("text", { y: 4 }, sign || String(hosts || "")) : [
      svg("text", { y: -3 }, `${sign} ${name}`),
      svg("text", { y: 12, class: "quiet" },
          node.present ? `${hosts} hosts` : "out of sight")]);
}

export function drawFabric(nodes, findings, chosen, choose) {
  const switches = [...nodes.values()].filter(
    node => isSwitch(node) && (node.present || node.cables.length));
  const box = switches.length > LARGE_LIMIT ? SMALL : LARGE;
  const { places, labels, height } = layOut(findTiers(switches), box);
  const marks = new Map(), bad = [];

  if (chosen && !isSwitch(chosen)) chosen = peers(chosen)[0];
  for (const finding of findings) {
    const ends = [finding.port, finding.peer]
      .map(end => nodes.get(end?.guid)).filter(node => places.has(node));

    if (ends.length === 2)
      bad.unshift(drawBadCable(finding, ...ends.map(n => places.get(n)), choose));
    for (const node of ends) {
      if (!marks.has(node)) marks.set(node, []);
      marks.get(node).push(finding);
    }
  }
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${Math.max(height, 0)}` },
    labels, drawCables(places, chosen), box === LARGE && bad,
    [...places].map(([node, at]) => drawSwitch(node, at, box, {
      findings: marks.get(node), chosen: node === chosen, choose })),
    box === SMALL && bad);
}
