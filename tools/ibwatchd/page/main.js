// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// Fetches the diagnosis and the fabric, and keeps the page up to date.
import { SIGNS, endText, html, show, timeText } from "./dom.js";
import { drawFabric } from "./picture.js";
import { drawHistory } from "./plot.js";

const REFRESH_MS = 5000, TIMEOUT_MS = 20000, FABRIC_MS = 60000;
const MATCH_LIMIT = 30, FINDING_LIMIT = 500;

const element = id => document.getElementById(id);
const state = { nodes: new Map(), fetched: 0, findings: [], answered: null };

async function get(path, query = {}) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`,
                               { signal: AbortSignal.timeout(TIMEOUT_MS) });

  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function loadFabric() {
  const { nodes, cables } = await get("fabric");
  const order = new Intl.Collator("en", { numeric: true });

  for (const node of nodes) node.cables = [];
  for (const [a, aNum, b, bNum, link, rate] of cables) {
    nodes[a].cables.push({ num: aNum, peer: nodes[b], peerNum: bNum, link, rate });
    nodes[b].cables.push({ num: bNum, peer: nodes[a], peerNum: aNum, link, rate });
  }
  nodes.sort((a, b) => order.compare(a.name, b.name));
  nodes.forEach((node, rank) => { node.rank = rank; });
  state.nodes = new Map(nodes.map(node => [node.guid, node]));
  state.fetched = Date.now();
  const switches = nodes.filter(node => node.kind === "switch").length;
  show("census", `${switches} switches, ${nodes.length - switches} adapters, ` +
                 `${cables.length} cables`);
}

// The address names the chosen node and port, so that it can be passed on.
function choose(guid, num) {
  location.hash = num ? `${guid}/${num}` : guid;
}

function choice() {
  const [guid, num] = location.hash.slice(1).split("/");
  const node = state.nodes.get(guid);

  return { node, num: num ?? (node?.kind === "host" && node.cables[0]?.num) };
}

const label = finding =>
  html("b", { class: finding.severity },
       `${SIGNS[finding.severity]} ${finding.severity} ${finding.cause}`);

function findingItem(finding) {
  const { port, peer, affected, also } = finding;

  return html("li", {},
    label(finding),
    html("button", { click: () => choose(port.guid, port.num) },
         endText(port) + (peer ? ` to ${endText(peer)}` : "")),
    html("p", {}, `${finding.summary} `, html("i", {}, finding.action)),
    also.map(f => html("p", { class: "quiet" }, `Also ${f.cause}: ${f.summary}`)),
    affected.length && html("details", {},
      html("summary", { class: "quiet" }, `${affected.length} affected`),
      affected.map(endText).join(", ")));
}

function showFindings() {
  const more = state.findings.length - FINDING_LIMIT;

  show("findings", state.findings.slice(0, FINDING_LIMIT).map(findingItem),
       more > 0 && html("li", {}, `${more} more; "ibwatch diagnose" has them all`));
}

function cableRow(node, cable) {
  const finding = state.findings.find(f => [f.port, f.peer].some(
    end => end?.guid === node.guid && end.num === cable.num));

  return html("tr", {},
    html("td", {}, String(cable.num)),
    html("td", {}, html("button", { click: () => choose(node.guid, cable.num) },
                        `${cable.peer.name} port ${cable.peerNum}`)),
    html("td", {}, cable.rate ?? cable.link),
    html("td", { class: finding?.severity },
         finding && `${SIGNS[finding.severity]} ${finding.cause}`));
}

async function showPlot() {
  const { node, num } = choice(), asked = location.hash;

  if (!node || !num) return show("plot");
  const parts = await get("history", {
    node: node.guid, port: num, since: element("since").value,
  }).then(drawHistory, error => `No history: ${error.message}`);
  if (location.hash === asked) show("plot", parts);
}

function showFabric() {
  const { node } = choice();

  show("picture", drawFabric(state.nodes, state.findings, node, choose));
  element("detail").hidden = !node;
  if (!node) return;
  show("title", `${node.name} `, html("span", { class: "quiet" }, node.guid));
  show("cables",
    html("tr", {}, ["Port", "Peer", "Link", ""].map(h => html("th", {}, h))),
    node.cables.sort((a, b) => a.num - b.num).map(c => cableRow(node, c)));
}

function search() {
  const text = element("search").value.trim().toLowerCase();
  const matches = [...state.nodes.values()].filter(node => text &&
    (node.name.toLowerCase().includes(text) ||
     (text.length > 5 && node.guid.includes(text.replace(/^0x/, "")))));

  show("matches",
    matches.slice(0, MATCH_LIMIT).map(
      node => html("button", { click: () => choose(node.guid) }, node.name)),
    matches.length > MATCH_LIMIT && `and ${matches.length - MATCH_LIMIT} more`,
    text && !matches.length && "No node matches.");
  if (matches.length === 1) choose(matches[0].guid);
}

function showVerdict({ verdict, why, since }) {
  const count = severity => state.findings.filter(f => f.severity === severity).length;
  const counts = Object.keys(SIGNS).filter(count).map(s => `${count(s)} ${s}`);

  element("verdict").className = verdict.toLowerCase();
  show("verdict", why ? "UNKNOWN" :
    `${verdict}: ${counts.join(", ") || "no findings"} since ${timeText(since)}`);
  document.title = `${verdict} - ibwatch`;
  element("stale").hidden = !why;
  show("stale", `This page is stale or incomplete: ${why}.` + (state.answered ?
    ` It was last current at ${timeText(state.answered)}.` : ""));
}

async function refresh() {
  try {
    const report = await get("diagnose", { format: "report",
                                           since: element("since").value });
    const changed = JSON.stringify(report.findings) !== JSON.stringify(state.findings);
    const places = findings => String(findings.map(f => f.cause + endText(f.port)));
    const due = Date.now() - state.fetched > FABRIC_MS ||
                places(report.findings) !== places(state.findings);

    // With no evidence at all, the last findings are still the best there are.
    if (report.since || report.findings.length) {
      if (due) await loadFabric();
      state.findings = report.findings;
      if (changed) showFindings();
      if (changed || due) showFabric();
      show("caveats", report.caveats.map(text => `Note: ${text}. `));
      showPlot();
    }
    if (!report.why) state.answered = Date.now() / 1000;
    showVerdict(report);
  } catch (error) {
    showVerdict({ verdict: "UNKNOWN",
                  why: `ibwatchd does not answer (${error.message})` });
  }
}

show("legend", Object.entries(SIGNS).map(([name, sign]) => `${sign} ${name}, `),
     "dashed line: a cable with a finding. Numbers count a switch's hosts. " +
     "Click a switch for its cables, and a cable for its history.");
element("search").addEventListener("input", search);
element("since").addEventListener("change", refresh);
element("close").addEventListener("click", () => choose(""));
addEventListener("hashchange", () => { showFabric(); showPlot(); });
for (;;) {
  await refresh();
  await new Promise(resolve => setTimeout(resolve, REFRESH_MS));
}
