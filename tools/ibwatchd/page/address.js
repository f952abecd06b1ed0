// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// All that is shown follows from the address, so that it can be passed on:
// #GUID/PORT?since=7d&q=SEARCH&colour=load&list=incidents&job=HOSTS&from=…&until=…

const DEFAULTS = { since: "1d", q: "", colour: "findings", list: "", job: null, from: "", until: "" };

export function address() {
  const [, guid, num, query] = location.hash.match(/^#?(\w*)\/?(\d*)\??(.*)/s);

  return { ...DEFAULTS, ...Object.fromEntries(new URLSearchParams(query)),
           guid, num: Number(num) };
}

export function href(changes, base = address()) {
  const to = { ...base, ...changes };
  const query = String(new URLSearchParams(Object.keys(DEFAULTS)
    .filter(key => to[key] !== DEFAULTS[key]).map(key => [key, to[key]])));

  // A bare # would scroll to the top.
  return `#${to.guid || "/"}${to.num ? `/${to.num}` : ""}${query && "?"}${query}`;
}

// A node, or the cable at one of its ports.
export const hrefOf = ({ guid }, num = 0, base = address()) =>
  href({ guid, num }, base);

export const go = changes => { location.hash = href(changes); };

// A job's times, or else the window, as the daemon's routes take them.
// An end alone gives the day before it.
export function times() {
  const { since, from, until } = address();

  return until ? { ...from && { since: from }, until } : { since: from || since };
}

const TIMEOUT_MS = 30000;

// The daemon's answer did not arrive. Any other error but a refusal is the page's own.
export class NoAnswer extends Error {}

const noAnswer = error => { throw new NoAnswer(error.message); };

// What a route answers, or null for no content.
export async function get(route, query) {
  const response = await fetch(`${route}?${new URLSearchParams(query)}`,
                               { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(noAnswer);

  if (!response.ok) throw new RangeError((await response.text().catch(noAnswer)).trim());
  return response.status === 204 ? null : response.json().catch(noAnswer);
}
