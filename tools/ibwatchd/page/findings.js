// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// Findings, with their age, their marks and the commands that make more.
import { ageText, timeText } from "./clock.js";
import { SIGNS, count, folded, html, joined, quiet } from "./dom.js";
import { cableLink, endAt, endText, fabric, isSwitch, nodeLink } from "./fabric.js";

const FIRST_FINDINGS = 8, LIST_LIMIT = 300, AFFECTED_LIMIT = 100;

// Nobody pulls a cable for these.
const NOT_OF_A_CABLE = ["congestion", "manager", "reboot", "routing"];
const PULL_TEXTS = {
  safe: "safe to pull", slows: "pulling it slows others", cuts_off: "pulling it cuts hosts off",
};

export function markText({ kind, who, time, until, message }) {
  return `Marked ${kind} by ${who} at ${timeText(time)}` +
         (until ? `, until ${timeText(until)}` : "") + (message && `: ${message}`);
}

const forShell = word => /^[\w./-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`;

// Only the GUID names the place, so that no node's name reaches a shell.
export function markCommands({ guid, num }) {
  const place = num ? `${guid} ${num}` : guid, options = fabric.markOptions;
  const command = words => html("p", {},
    html("code", {}, ["ibwatch mark", words, ...options.map(forShell)].join(" ")), " ",
    html("button", { class: "copy" }, "Copy"));

  return html("details", { "data-key": "mark" }, html("summary", {}, "Mark it"),
    options ? [`repaired ${place}`, `known ${place}`, `maintenance ${place} --for 2h`,
               `retired ${place}`].map(command) :
      quiet("Marks are kept in the database, and this ibwatchd runs without --db."));
}

// navigator.clipboard is not there for a page on plain HTTP.
addEventListener("click", ({ target }) => {
  if (!target.classList.contains("copy")) return;
  getSelection().selectAllChildren(target.previousElementSibling);
  if (document.execCommand("copy")) target.textContent = "Copied";
});

function whereText({ where, share }) {
  return {
    own: "on a host of the job",
    path: `${Number((100 * share).toPrecision(3))}% of the job's routes cross it`,
    possible: "on a shortest path; the routes are unknown or adaptive",
  }[where];
}

// Even a safe pull takes a rail from the cable's own host.
function pullFact({ pull, port }) {
  const end = endAt(port);
  const isLiveRail = end && end.state === "up" && !(isSwitch(end.node) && isSwitch(end.peer.node));

  return pull === "safe" && isLiveRail ?
    html("b", { class: "warning" }, "if it is pulled, its host loses a rail, and no other does") :
    html("b", { class: pull === "safe" ? "safe" : "warning" }, PULL_TEXTS[pull]);
}

function facts(finding) {
  const { opened, drain, pairs, where, pull, proving } = finding;

  return joined([
    proving && html("b", { class: "proving" }, "the repair is still being proven"),
    pull && fabric.isCurrent && !NOT_OF_A_CABLE.includes(finding.cause) && pullFact(finding),
    whereText(finding),
    opened && `open for ${ageText(opened)}`,
    finding.age !== undefined && "last known",
    drain && "drains its hosts",
    !where && pairs && `${count(pairs, "pair")} routed across it`,
  ], " · ");
}

// Where to go, and what to bring.
function whereabouts(finding) {
  const { port, peer, cable } = finding;
  const place = (end, location, label) => end && (location || label) && [
    `${endText(end)}: `, joined([location, label && `front panel ${label}`], ", ")];

  return joined([
    place(port, finding.location, finding.label),
    place(peer || finding.planned_peer, finding.peer_location, finding.peer_label),
    cable && joined([cable.part, cable.length && `${cable.length} m`, cable.serial], " "),
  ], " · ");
}

// What is about the whole fabric, or the collector itself, has no port.
export const findingHead = ({ severity, cause, port, peer }) => [
  html("b", { class: severity }, `${SIGNS[severity]} ${severity} ${cause}`),
  port && cableLink(port, peer),
];

function findingItem(finding) {
  const { port, affected, also, mark } = finding, places = whereabouts(finding);

  return html("li", { "data-key": finding.id },
    findingHead(finding),
    html("p", {}, `${finding.summary} `, html("i", {}, finding.action)),
    also.map(f => quiet(`Also ${f.cause}: ${f.summary}`)),
    mark && html("p", { class: "mark" }, markText(mark)),
    quiet(facts(finding)),
    places.length > 0 && quiet(places),
    affected.length && html("details", { "data-key": "affected" },
      html("summary", {}, `${affected.length} affected`),
      joined(affected.slice(0, AFFECTED_LIMIT).map(end => nodeLink(end, endText(end))), ", "),
      affected.length > AFFECTED_LIMIT && ", …"),
    port && markCommands(port));
}

export function findingList(findings) {
  const more = findings.length - LIST_LIMIT;

  return folded([...findings.slice(0, LIST_LIMIT).map(findingItem),
                 ...more > 0 ? [html("li", {}, `${more} more are in the work list.`)] : []],
                FIRST_FINDINGS, items => html("ol", { class: "findings" }, items));
}

export function verdictText({ verdict, why, findings, since }, until) {
  const counts = Object.keys(SIGNS)
    .map(name => [findings.filter(f => f.severity === name).length, name])
    .filter(([n]) => n).map(pair => pair.join(" "));
  const time = until ? `from ${timeText(since)} to ${until}` : `since ${timeText(since)}`;

  return `${verdict}: ${why || `${counts.join(", ") || "no findings"} ${time}`}`;
}

export const verdictLine = (report, until) =>
  html("p", { class: `verdict ${report.verdict.toLowerCase()}` }, verdictText(report, until));

export const notes = caveats => caveats.length &&
  html("p", { class: "quiet" }, caveats.map(text => `Note: ${text}. `));

export const reportBody = report => [findingList(report.findings), notes(report.caveats)];

// What a route says of some nodes. Its refusal is an answer too.
export const refusal = error => {
  if (!(error instanceof RangeError)) throw error;
  return { verdict: "UNKNOWN", why: error.message, findings: [], caveats: [] };
};

// The daemon sends the last known findings with the status 503, which a plain link would not save.
addEventListener("click", async event => {
  const { href, download } = event.target;

  if (!download) return;
  event.preventDefault();
  const response = await fetch(href), file = URL.createObjectURL(await response.blob());

  html("a", { href: file, download: response.ok ? download : `last-known-${download}` }).click();
  URL.revokeObjectURL(file);
});
