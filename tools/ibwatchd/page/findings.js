// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// Findings, with their age, their marks and the commands that make more.
import { ageText, timeText } from "./clock.js";
import { SIGNS, count, html } from "./dom.js";
import { cableLink, endText } from "./fabric.js";

const LIST_LIMIT = 300, AFFECTED_LIMIT = 100;

export function markText({ kind, who, time, until, message }) {
  return `Marked ${kind} by ${who} at ${timeText(time)}` +
         (until ? `, until ${timeText(until)}` : "") + (message && `: ${message}`);
}

// Only the GUID names the place, so that no node's name reaches a shell.
export function markCommands({ guid, num }) {
  const place = num ? `${guid} ${num}` : guid;

  return html("details", { "data-key": "mark" }, html("summary", {}, "Mark it"),
    [`repaired ${place}`, `known ${place}`, `maintenance ${place} --for 2h`,
     `retired ${place}`].map(words => html("p", {},
      html("code", {}, `ibwatch mark ${words}`), " ",
      html("button", { class: "copy" }, "Copy"))));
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

function facts(finding) {
  const { opened, drain, label, pairs, where, cable } = finding;

  return [
    whereText(finding),
    opened && `open for ${ageText(opened)}`,
    finding.age !== undefined && "last known",
    drain && "drains its hosts",
    !where && pairs && `${count(pairs, "pair")} routed across it`,
    label && `front panel ${label}`,
    cable && [cable.part, cable.length && `${cable.length} m`, cable.serial]
      .filter(Boolean).join(" "),
  ].filter(Boolean).join(" · ");
}

function findingItem(finding) {
  const { severity, cause, port, peer, affected, also, mark } = finding;

  return html("li", { "data-key": finding.id },
    html("b", { class: severity }, `${SIGNS[severity]} ${severity} ${cause}`),
    cableLink(port, peer),
    html("p", {}, `${finding.summary} `, html("i", {}, finding.action)),
    also.map(f => html("p", { class: "quiet" }, `Also ${f.cause}: ${f.summary}`)),
    mark && html("p", { class: "mark" }, markText(mark)),
    html("p", { class: "quiet" }, facts(finding)),
    affected.length && html("details", { "data-key": "affected" },
      html("summary", {}, `${affected.length} affected`),
      affected.slice(0, AFFECTED_LIMIT).map(endText).join(", "),
      affected.length > AFFECTED_LIMIT && ", …"),
    markCommands(port));
}

export function findingList(findings) {
  const more = findings.length - LIST_LIMIT;

  return html("ol", { class: "findings" },
    findings.slice(0, LIST_LIMIT).map(findingItem),
    more > 0 && html("li", {}, `${more} more are in the work list.`));
}

export function verdictText({ verdict, why, findings, since }) {
  const counts = Object.keys(SIGNS)
    .map(name => [findings.filter(f => f.severity === name).length, name])
    .filter(([n]) => n).map(pair => pair.join(" "));

  return `${verdict}: ` +
         (why || `${counts.join(", ") || "no findings"} since ${timeText(since)}`);
}

export const verdictLine = report =>
  html("p", { class: `verdict ${report.verdict.toLowerCase()}` }, verdictText(report));

export const notes = caveats => caveats.length &&
  html("p", { class: "quiet" }, caveats.map(text => `Note: ${text}. `));

// What a route says of some nodes. Its refusal is an answer too.
export const refusal = error => {
  if (!(error instanceof RangeError)) throw error;
  return { verdict: "UNKNOWN", why: error.message, findings: [], caveats: [] };
};
