// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// A cable: how it is now, what its history can say, its modules and its past.
import { timeText } from "./clock.js";
import { count, html, quiet, table } from "./dom.js";
import {
  badge, endText, fabric, findingAt, named, nodeLink, placeFindings, stateText,
} from "./fabric.js";
import { findingList, markCommands, notes } from "./findings.js";
import { markText } from "./repair.js";

const PAST_LIMIT = 50, DOUBT_LIMIT = 3, SAME_TIME_S = 1;

// `listed` is the report in the list, which may be of another time than the present.
export function cableHead(end, withFinding, listed) {
  const finding = findingAt(end);
  const then = !finding && listed && placeFindings(listed.findings || [])(end)[0];

  return [
    html("p", { id: "state" }, nodeLink(end.node), ` port ${end.num} to `,
         nodeLink(end.peer.node), ` port ${end.peer.num}: `,
         html("b", {}, stateText(end)), fabric.file && ", when the file was made"),
    withFinding && (finding ? findingList([finding]) : !fabric.file && markCommands(named(end))),
    then && html("p", {}, fabric.isCurrent ? "No finding is open, but in" : "In",
                 " the chosen time it had ", badge(then), `: ${then.summary}`),
  ];
}

// The drops that either end has counted are among the outages.
function errorTotals({ steps, port, peer, unknown }) {
  const flags = new Set(steps.flatMap(step => step.flags));
  const bound = flags.has("uncertain") ? "perhaps " :
    flags.has("saturated") || flags.has("cleared") || unknown.length ? "at least " : "";

  return [["port", port], ["peer", peer]].flatMap(([side, end]) =>
    [...new Set(steps.flatMap(step => Object.keys(step[side])))]
      .filter(name => name !== "LinkDownedCounter").map(name =>
        `${name}: ${bound}${steps.reduce((sum, step) => sum + (step[side][name] || 0), 0)}` +
        ` at ${endText(end)}`));
}

const rate = value => value ? value.toExponential(1) : "0";

export const RATE_NAMES = { effective_ber: "Errors a bit after FEC", symbol_ber: "Symbol errors a bit" };

const worstRates = ({ ends, port, peer }) => ends.flatMap(({ worst }, i) => Object.keys(worst).map(
  key => `${RATE_NAMES[key]}: up to ${rate(worst[key])} at ${endText(i ? peer : port)}`));

export const repairsIn = ({ repairs, from, to }) => repairs.filter(time => time >= from && time <= to);

// A time that is unknown for several reasons is told once, with all of them.
function gapsOf({ unknown, port, peer }) {
  const gaps = [];

  for (const { from, to, end, why } of [...unknown].sort((a, b) => a.from - b.from)) {
    const reason = end === undefined ? why : `${endText(end ? peer : port)} ${why}`;
    const last = gaps[gaps.length - 1];

    if (last && from <= last.to + SAME_TIME_S) {
      last.to = Math.max(last.to, to);
      last.reasons.add(reason);
    } else {
      gaps.push({ from, to, reasons: new Set([reason]) });
    }
  }
  return gaps;
}

function doubts(history) {
  const gaps = gapsOf(history);

  return [
    ...gaps.slice(-DOUBT_LIMIT).map(({ from, to, reasons }) =>
      `Unknown from ${timeText(from)} to ${timeText(to)}: ${[...reasons].join("; ")}.`),
    gaps.length > DOUBT_LIMIT && `Unknown in ${count(gaps.length - DOUBT_LIMIT, "earlier gap")}.`,
  ].filter(Boolean);
}

// "No errors" is said only of a time that was watched, at both ends.
export function cableSummary(history) {
  if (history.why) return html("p", { class: "unknown" }, `Unknown: ${history.why}.`);
  const { from, to, steps, unknown } = history, repairs = repairsIn(history);
  const outages = steps.reduce((sum, step) => sum + step.outages, 0);
  const seen = [...errorTotals(history), ...worstRates(history),
                ...outages ? [count(outages, "outage")] : []];

  return [
    seen.map(text => html("p", {}, text)),
    seen.length && repairs.length && html("p", { class: "mark" },
      `That includes the time before the repair at ${timeText(Math.max(...repairs))}.`),
    doubts(history).map(text => html("p", { class: "unknown" }, text)),
    !seen.length && (unknown.length ? quiet("Nothing else was recorded in this window.") :
      html("p", {}, `No errors and no outage from ${timeText(from)} to ${timeText(to)}.`)),
  ];
}

const MODULE_ROWS = [
  ["Front panel", "label"], ["Vendor", "vendor"], ["Part", "part"], ["Serial", "serial"],
  ["Kind", "technology"], ["Length", "length", metres => `${metres} m`],
  ["Temperature", "temperature", degrees => `${degrees} °C`],
  ["Light received", "rx_power", lanes => `${lanes.join(", ")} dBm`], ["FEC", "fec"],
  ["Raw errors a bit", "raw_ber", rate], ["After FEC", "effective_ber", rate],
  ["Last link down", "down_reason"], ["Read at", "time", timeText],
];

// What was read before the last repair may be of another module.
function moduleTable({ ends, port, peer, repairs, why_no_phy: why }) {
  const isOld = end => end.time < Math.max(...repairs);
  const cell = (end, key, text) => isOld(end) && key !== "label" ?
    key === "time" && "not since the repair" : key in end ? text(end[key]) : "unknown";
  const rows = MODULE_ROWS.filter(([, key]) => ends.some(end => key in end))
    .map(([title, key, text = String]) => [title, ...ends.map(end => cell(end, key, text))])
    .filter(([, ...cells]) => cells.some(Boolean));

  return [
    rows.length && table(["", ...[port, peer].slice(0, ends.length).map(endText)], rows),
    !ends.some(end => end.time) && quiet(`Not read; ${why}.`),
  ];
}

const linkText = ({ event, count: n, rate: speed, why }) =>
  `Link ${event}${n > 1 ? ` ${n} times` : ""}${speed ? `, ${speed}` : ""}` +
  `${event === "dropped" ? " since the reading before" : ""}${why ? `: ${why}` : ""}`;

function pastTable({ links, marks, ends, port, peer }) {
  const rows = [
    ...links.map(link => [link.time, linkText(link)]),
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
