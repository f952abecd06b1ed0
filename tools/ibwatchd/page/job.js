// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// What could have touched the traffic among a job's hosts.
import { timeText } from "./clock.js";
import { count, html, quiet, table } from "./dom.js";
import { subjectLink } from "./fabric.js";
import { findingList, notes, verdictLine } from "./findings.js";

const percent = value => value === null ? "unknown" : `${value.toFixed(1)}%`;

// What befell the job is past. What is to be done about it can only come from the open findings.
export const withPresentAdvice = (report, open) => ({
  ...report,
  findings: report.findings.map(past => {
    const today = !past.closed && open.find(({ id, state }) => state && id === past.id);
    const { action = past.action, next, wait, pull, drain, drain_first: hosts = [] } = today || {};

    return { ...past, action, next, wait, pull, drain, drain_first: hosts };
  }),
});

export function jobView(report) {
  if (!report) return quiet("Give the job's hosts as the scheduler lists them, and its times.");
  const { findings, reroutes = [], busiest = [], caveats } = report;

  return [
    verdictLine(report, true),
    findingList(findings),
    reroutes.length && html("p", {},
      `Routes among these hosts changed ${count(reroutes.length, "time")}, ` +
      `the last at ${timeText(reroutes[reroutes.length - 1])}.`),
    busiest.length && table(
      ["Their busiest links, with the traffic of all jobs", "Mean", "Peak"],
      busiest.map(link => [subjectLink(link), percent(link.load),
                           percent(link.peak_load)])),
    notes(caveats),
  ];
}
