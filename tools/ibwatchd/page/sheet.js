// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// The work list on paper. The daemon says which findings are work, and in what order.
import { now, timeText } from "./clock.js";
import { count, html, quiet, table } from "./dom.js";
import { subjectText } from "./fabric.js";
import { notes, verdictLine } from "./findings.js";
import { nextCommand, otherMarkText, partText, placesOf, pullText, stepText } from "./repair.js";

const lines = (...texts) => texts.filter(Boolean).map(text => html("p", {}, text));

function row(finding, i) {
  const { severity, cause, summary, action, steps, drain_first: hosts } = finding;
  const places = placesOf(finding);

  return [
    `☐ ${i + 1}`,
    places.length > 1 ?
      places.map(([name, where]) => lines(html("b", {}, name), where)) :
      lines(html("b", {}, subjectText(finding)), places.length && places[0][1]),
    lines(partText(finding), hosts.length && html("b", {}, `Drain first: ${hosts.join(", ")}`),
          pullText(finding)),
    lines(html("b", {}, action), `${severity} ${cause}: ${summary}`, ...steps.map(stepText),
          otherMarkText(finding), nextCommand(finding)),
    "",
  ];
}

// `hosts` are those of the job that the report is about, or null.
export function workSheet(report, hosts) {
  const byId = new Map(report.findings.map(finding => [finding.id, finding]));
  const work = report.work_list.map(id => byId.get(id));

  return [
    html("h2", {}, `Work list${hosts ? ` for a job on ${hosts}` : ""}: ${count(work.length, "item")}, ` +
         `as of ${timeText(report.until || now())}`),
    hosts && verdictLine(report, true),
    work.length ? table(["", "Where", "Part", "What to do", "Done by, new serial"], work.map(row)) :
      quiet(report.why ? "What there is to do is unknown." : "There is nothing to handle."),
    notes(report.caveats),
  ];
}
