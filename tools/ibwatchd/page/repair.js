// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// A repair in words, for the screen and for paper: the part, what was tried, and what comes next.
import { durationText, now, timeText } from "./clock.js";
import { html, joined } from "./dom.js";
import { adaptersOf, endText, fabric, isOfAHost } from "./fabric.js";

const DEEDS = {
  reseated: "Reseated", cleaned: "Cleaned", cable: "New cable", module: "New module",
  port: "Moved to another port", adapter: "New adapter", switch: "New switch",
};
const PULL_TEXTS = {
  safe: "safe to pull", slows: "pulling it slows others", cuts_off: "pulling it cuts hosts off",
};

export function partText({ part, next, cable }) {
  const at = next && next.port;

  return joined([
    part && html("b", {}, part, at && part !== "cable" && ` at ${endText(at)}`),
    cable && joined([cable.part, cable.length && `${cable.length} m`, cable.serial], " "),
  ], " · ");
}

// Each end as [its name, where the plan and the front panel have it].
export const placesOf = finding => [
  [finding.port, finding.location, finding.label],
  [finding.peer || finding.planned_peer, finding.peer_location, finding.peer_label],
].filter(([end]) => end).map(([end, location, label]) =>
  [endText(end), [location, label && `front panel ${label}`].filter(Boolean).join(", ")]);

export function stepText({ did, time, who, message, came, left, failed }) {
  return [
    `${DEEDS[did] || "Repaired"} at ${timeText(time)}`, who && ` by ${who}`, message && ` (${message})`,
    came.length && `, with ${came.join(" and ")}`, left.length && ` in place of ${left.join(" and ")}`,
    failed ? ["; ", html("b", {}, "the fault was back"), ` at ${timeText(failed)}.`] : ".",
  ];
}

export function markText({ kind, who, time, until, message }) {
  return `Marked ${kind} by ${who} at ${timeText(time)}` +
         (until ? `, until ${timeText(until)}` : "") + (message && `: ${message}`);
}

// A repair is among the steps, if there are any.
export const otherMarkText = ({ mark, steps }) =>
  mark && !(mark.kind === "repaired" && steps.length) && markText(mark);

// `wait` is the whole length of a proof, but what is left of a probation.
export function waitText({ state, wait, steps }) {
  if (!wait || !steps.length || !["proving", "probation"].includes(state)) return null;
  if (state === "probation") return `The probation has at least ${durationText(wait)} to go.`;
  const left = steps[steps.length - 1].time + wait - now();

  return `The proof has at least ${left >= 1 ? durationText(left) : "a clean sweep"} to go.`;
}

// Only the present can tell. Even a safe pull takes a rail from the cable's own host.
export function pullText({ part, pull, closed, drain_first: hosts }) {
  if (!pull || !part || closed || !fabric.isCurrent) return null;
  return pull === "safe" && hosts.length ?
    html("b", { class: "warning" }, "if it is pulled, its host loses a rail, and no other does") :
    html("b", { class: pull === "safe" ? "safe" : "warning" }, PULL_TEXTS[pull]);
}

const forShell = word => /^[\w.,/-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`;

// Only GUIDs name the place, so that no node's name reaches a shell. A host has one for each adapter.
function placeWords(port) {
  if (isOfAHost({ port })) return [adaptersOf(fabric.nodes.get(port.guid)).map(a => a.guid).join()];
  return port.num ? [port.guid, String(port.num)] : [port.guid];
}

// No line breaks in a word.
export const markCommand = (kind, port, ...more) => fabric.markOptions && html("code", {},
  joined(["ibwatch", "mark", kind, ...placeWords(port), ...more, ...fabric.markOptions]
    .map(word => html("span", {}, forShell(word))), " "));

// What tells ibwatch that the next step is done; or null.
export const nextCommand = ({ next, port }) =>
  next && port && markCommand("repaired", port, "--did", next.did);
