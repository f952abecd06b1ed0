// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// A cable: how it is now, what its history can say, its modules and its past.
import { timeText } from "./clock.js";
import { count, html, quiet, table } from "./dom.js";
import { endText, findingAt, named, nodeLink, stateText } from "./fabric.js";
import { findingList, markCommands, markText, notes } from "./findings.js";

const PAST_LIMIT = 50;

export function cableHead(end, withFinding) {
  const finding = findingAt(end);

  return [
    html("p", { id: "state" }, nodeLink(end.node), ` port ${end.num} to `,
         nodeLink(end.peer.node), ` port ${end.peer.num}: `,
         html("b", {}, stateText(end))),
    withFinding && (finding ? findingList([finding]) : markCommands(named(end))),
  ];
}

function errorTotals({ steps, port, peer, unknown }) {
  const flags = new Set(steps.flatMap(step => step.flags));
  const bound = flags.has("uncertain") ? "perhaps " :
    flags.has("saturated") || flags.has("cleared") || unknown.length ? "at least " : "";

  return [["port", port], ["peer", peer]].flatMap(([side, end]) =>
    [...new Set(steps.flatMap(step => Object.keys(step[side])))].map(name =>
      `${name}: ${bound}${steps.reduce((sum, step) => sum + (step[side][name] || 0), 0)}` +
      ` at ${endText(end)}`));
}

// "No errors" is said only of a time that was watched, at both ends.
export function cableSummary(history) {
  if (history.why) return html("p", { class: "unknown" }, `Unknown: ${history.why}.`);
  const { from, to, outages, unknown, ends, port, peer } = history;
  const seen = [...errorTotals(history), outages.length && count(outages.length, "outage")]
    .filter(Boolean);
  const doubts = [
    ...unknown.slice(-3).map(span =>
      `Unknown from ${timeText(span.from)} to ${timeText(span.to)}: ${span.why}.`),
    unknown.length > 3 && `Unknown in ${count(unknown.length - 3, "earlier gap")}.`,
    ...ends.map((end, i) => end.blind && `Unknown: ${endText(i ? peer : port)} ${end.blind}.`),
  ].filter(Boolean);

  return [
    seen.map(text => html("p", {}, text)),
    !seen.length && !doubts.length &&
      html("p", {}, `No errors and no outage from ${timeText(from)} to ${timeText(to)}.`),
    doubts.map(text => html("p", { class: "unknown" }, text)),
    !seen.length && doubts.length && quiet("Nothing else was recorded in this window."),
  ];
}

const rate = value => value ? value.toExponential(1) : "0";

const MODULE_ROWS = [
  ["Front panel", "label"], ["Vendor", "vendor"], ["Part", "part"], ["Serial", "serial"],
  ["Kind", "technology"], ["Length", "length", metres => `${metres} m`],
  ["Temperature", "temperature", degrees => `${degrees} °C`],
  ["Light received", "rx_power", lanes => `${lanes.join(", ")} dBm`], ["FEC", "fec"],
  ["Raw errors a bit", "raw_ber", rate], ["After FEC", "effective_ber", rate],
  ["Last link down", "down_reason"], ["Read at", "time", timeText],
];

function moduleTable({ ends, port, peer }) {
  const rows = MODULE_ROWS.filter(([, key]) => ends.some(end => key in end)).map(
    ([title, key, text = String]) => [title, ...ends.map(end => key in end ? text(end[key]) : "")]);

  return rows.length ? table(["", ...[port, peer].slice(0, ends.length).map(endText)], rows) :
    quiet("Not read; that takes ibwatch-poller with [phy] read = on.");
}

// Marks, and modules that took another's place.
export function repairsOf({ marks, ends }) {
  return [...marks.filter(mark => mark.kind === "repaired"),
          ...ends.flatMap(end => end.modules.slice(1))];
}

function pastTable({ links, marks, ends, port, peer }) {
  const rows = [
    ...links.map(link => [link.time, `Link ${link.event}${link.rate ? `, ${link.rate}` : ""}`]),
    ...marks.map(mark => [mark.time, markText(mark)]),
    ...ends.flatMap((end, i) => end.modules.map(module =>
      [module.time, `First seen in ${endText(i ? peer : port)}: ${module.text}`])),
  ].sort((a, b) => b[0] - a[0]);

  return rows.length ? [
    table(["When", "What"], rows.slice(0, PAST_LIMIT).map(([time, text]) => [timeText(time), text])),
    rows.length > PAST_LIMIT && quiet("\"ibwatch events --db\" has the earlier ones."),
  ] : quiet("No mark, and no link event was recorded in this window.");
}

export function cableDetails(history) {
  return !history.why && [
    html("h3", {}, "Module"), moduleTable(history),
    html("h3", {}, "Past"), pastTable(history), notes(history.caveats),
  ];
}
