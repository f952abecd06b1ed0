// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// The warnings and worse that were open at some time in the window, newest first.
import { durationText, timeText } from "./clock.js";
import { count, folded, html, joined, quiet } from "./dom.js";
import { findingHead, markText } from "./findings.js";

const FIRST_INCIDENTS = 12;

function incidentItem(incident) {
  const { id, opened, closed, summary, repairs, hosts, host_hours: hours } = incident;

  return html("li", { "data-key": `${id} ${opened}` },
    findingHead(incident),
    html("p", {}, joined([
      `Opened ${timeText(opened)}`,
      html("b", {}, closed ? `closed after ${durationText(closed - opened)}` : "still open"),
      hours >= 0.05 && `${hours.toFixed(1)} host-hours drained on ${count(hosts.length, "host")}`,
    ], " · ")),
    quiet(summary),
    (repairs || []).map(repair => html("p", { class: "mark" }, markText(repair))));
}

export function incidentView({ why, incidents, left_out: leftOut }) {
  if (why) return html("p", { class: "unknown" }, `Unknown: ${why}.`);
  if (!incidents.length) return quiet("No incident was recorded in this window.");
  return [
    folded(incidents.map(incidentItem), FIRST_INCIDENTS,
           items => html("ol", { class: "findings" }, items)),
    leftOut && quiet(`"ibwatch incidents" has ${count(leftOut, "earlier one")}.`),
  ];
}
