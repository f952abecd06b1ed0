// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// Times are shown in the daemon's zone, as those in its sentences are.

let stretches = [[0, 0, "UTC"]], ahead = 0, stoppedAt = 0;

export function setClock({ zone, time, file }) {
  stretches = zone;
  stoppedAt = file && time;
  ahead = time - Date.now() / 1000;
}

export const now = () => stoppedAt || Date.now() / 1000 + ahead;

export function zoneAt(time) {
  const [, offset, name] = stretches.find(([from]) => from <= time) ||
                           stretches[stretches.length - 1];

  return { offset, name };
}

export function timeText(time) {
  const { offset, name } = zoneAt(time);
  const text = new Date((time + offset) * 1000).toISOString();

  return `${text.slice(0, 10)} ${text.slice(11, 19)} ${name}`;
}

export function zoneText() {
  const { offset, name } = zoneAt(now());
  const hours = new Date(Math.abs(offset) * 1000).toISOString().slice(11, 16);

  return offset ? `${name} (UTC${offset < 0 ? "−" : "+"}${hours})` : name;
}

export function durationText(seconds) {
  if (seconds < 120) return `${Math.floor(seconds)} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 172800) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / 86400)} d`;
}

// For what is known, or drawn anew, only once in a sweep.
export const roughDuration = seconds => seconds < 120 ? "under 2 min" : durationText(seconds);

export const ageText = time => roughDuration(now() - time);
