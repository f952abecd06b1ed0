// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// The incidents that were open at some time in the window, newest first.
import { count, folded, html, quiet } from "./dom.js";
import { findingItem } from "./findings.js";

const FIRST_INCIDENTS = 12;

// Each is told at its worst. While it lasts, its finding knows what comes next.
function incidentItem(incident, findings) {
  const { id, opened, closed, severity, cause, summary } = incident;
  const finding = !closed && findings.find(f => f.id === id);

  return findingItem({ ...incident, ...finding, severity, cause, summary }, `${id} ${opened}`);
}

export function incidentView({ why, incidents, left_out: leftOut }, findings) {
  if (why) return html("p", { class: "unknown" }, `Unknown: ${why}.`);
  if (!incidents.length) return quiet("No incident was recorded in this window.");
  return [
    folded(incidents.map(incident => incidentItem(incident, findings)), FIRST_INCIDENTS,
           items => html("ol", { class: "findings" }, items)),
    leftOut && quiet(`"ibwatch incidents" has ${count(leftOut, "earlier one")}.`),
  ];
}
