// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// A finding or an incident as it is listed, and the verdict on a list.
import { ageText, roughDuration, timeText } from "./clock.js";
import { SIGNS, count, folded, html, joined, quiet } from "./dom.js";
import { endText, fabric, isOfAHost, nodeLink, subjectLink } from "./fabric.js";
import {
  markCommand, nextCommand, otherMarkText, partText, placesOf, pullText, stepText, waitText,
} from "./repair.js";

const FIRST_FINDINGS = 8, LIST_LIMIT = 300, AFFECTED_LIMIT = 100;

const OUTCOMES = { repaired: "as repaired", recovered: "by itself", dismissed: "as dismissed" };

const commandLine = command => html("p", {}, command, " ", html("button", { class: "copy" }, "Copy"));

export function markCommands(place, { next, state } = {}) {
  const marks = [["repaired"], state && ["dismissed"], ["known"], ["maintenance", "--for", "2h"],
                 ["retired"]].filter(Boolean);

  return html("details", { "data-key": "mark" }, html("summary", {}, next ? "Other marks" : "Mark it"),
    fabric.markOptions ? marks.map(([kind, ...more]) => commandLine(markCommand(kind, place, ...more))) :
      quiet("Marks are kept in the database, and this ibwatchd runs without --db."));
}

// navigator.clipboard is not there for a page on plain HTTP.
addEventListener("click", ({ target }) => {
  if (!target.classList.contains("copy")) return;
  getSelection().selectAllChildren(target.previousElementSibling);
  if (document.execCommand("copy")) target.textContent = "Copied";
});

// How long a thing has lasted is told only while it is seen to last.
function stageText({ state, opened, closed, outcome, age, where }) {
  if (closed) {
    return `closed ${OUTCOMES[outcome] || ""} after ${roughDuration(closed - opened)}, ` +
           `at ${timeText(closed)}`;
  }
  if (fabric.file) return null;
  const stage = { proving: "being proven", probation: "on probation" }[state];

  if (age !== undefined) return `last known: ${stage || "open"}`;
  if (stage || !opened || where && !state) return stage;
  return fabric.isCurrent ? `open for ${ageText(opened)}` : `opened at ${timeText(opened)}`;
}

function whereText({ where, share }) {
  return {
    own: "on a host of the job",
    path: `${Number((100 * share).toPrecision(3))}% of the job's routes cross it`,
    possible: "perhaps crossed, by an unknown route or between rails",
  }[where];
}

function reach(finding) {
  const { drain, closed, pairs, where, hosts, host_hours: hours } = finding;

  return joined([
    whereText(finding),
    drain && !closed && "drains its hosts",
    hours >= 0.05 && `${hours.toFixed(1)} host-hours drained on ${count(hosts.length, "host")}`,
    !where && pairs && `${count(pairs, "pair")} routed across it`,
  ], " · ");
}

function repairRows(finding) {
  const { steps, action } = finding, command = nextCommand(finding), wait = waitText(finding);
  const places = placesOf(finding).filter(([, where]) => where).map(place => place.join(": "));

  return html("dl", {}, [
    ["Part", "part", partText(finding)],
    ["Where", "where", joined(places, " · ")],
    ["Tried", "tried", steps.map(step => html("p", {}, stepText(step)))],
    ["Next", "next", joined([wait && html("b", {}, wait), action], " ")],
    ["Pull", "pull", [pullText(finding)].filter(Boolean)],
    ["Then", "then", command ? [commandLine(command)] : []],
  ].filter(([, , body]) => body.length).map(([title, key, body]) =>
    html("div", { "data-key": key }, html("dt", {}, title), html("dd", { class: key }, body))));
}

// What is about a host lists other hosts by one of their ports, which is not to blame.
function affectedList(finding) {
  const { affected = [], cause } = finding, isOfHosts = isOfAHost(finding) && cause === "shape";

  return affected.length && html("details", { "data-key": "affected" },
    html("summary", {}, `${affected.length} affected`),
    joined(affected.slice(0, AFFECTED_LIMIT).map(
      end => nodeLink(end, endText(isOfHosts ? { ...end, num: 0 } : end))), ", "),
    affected.length > AFFECTED_LIMIT && ", …");
}

// The record of an incident will do as well. What is about the whole fabric has no port.
export function findingItem(finding, key = finding.id) {
  const { severity, cause, port, summary, also = [], state, closed } = finding;
  const mark = otherMarkText(finding);

  return html("li", { "data-key": key },
    html("b", { class: severity }, `${SIGNS[severity]} ${severity} ${cause}`),
    port && subjectLink(finding),
    html("span", { class: `stage ${state}` }, stageText(finding)),
    html("span", { class: "quiet" }, reach(finding)),
    html("p", {}, summary),
    also.map(f => quiet(`Also ${f.cause}: ${f.summary}`)),
    mark && html("p", { class: "mark" }, mark),
    repairRows(finding),
    affectedList(finding),
    port && !closed && !fabric.file && markCommands(port, finding));
}

export function findingList(findings) {
  const more = findings.length - LIST_LIMIT;

  return folded([...findings.slice(0, LIST_LIMIT).map(finding => findingItem(finding)),
                 ...more > 0 ? [html("li", {}, `"ibwatch diagnose" has ${more} more.`)] : []],
                FIRST_FINDINGS, items => html("ol", { class: "findings" }, items));
}

// What is marked known counts for its own nodes, but not for the whole fabric.
export function verdictText({ verdict, why, findings, since, until }, isOfNodes) {
  const kindOf = f => !isOfNodes && f.mark && f.mark.kind === "known" ? "known" : f.severity;
  const counts = [...Object.keys(SIGNS), "known"]
    .map(kind => [findings.filter(f => kindOf(f) === kind).length, kind])
    .filter(([n]) => n).map(pair => pair.join(" "));

  return [
    `${verdict}: ${why || counts.join(", ") || "no findings"} `,
    !why && since && html("small", {}, `Evidence from ${timeText(since)} to ${timeText(until)}`),
  ];
}

export const verdictLine = (report, isOfNodes) =>
  html("p", { class: `verdict ${report.verdict.toLowerCase()}` }, verdictText(report, isOfNodes));

export const notes = caveats => caveats.length &&
  html("p", { class: "quiet" }, caveats.map(text => `Note: ${text}. `));

export const reportBody = report => [findingList(report.findings), notes(report.caveats)];

// What a route says of some nodes. Its refusal is an answer too.
export const refusal = error => {
  if (!(error instanceof RangeError)) throw error;
  return { verdict: "UNKNOWN", why: error.message, findings: [], work_list: [], caveats: [] };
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
