// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// All that is shown follows from the address, so that it can be passed on:
// #GUID/PORT?since=7d&until=…&q=SEARCH&colour=load&job=HOSTS

const DEFAULTS = { since: "1d", until: "", q: "", colour: "findings", job: null };

export function address() {
  const [, guid, num, query] = location.hash.match(/^#?(\w*)\/?(\d*)\??(.*)/s);

  return { ...DEFAULTS, ...Object.fromEntries(new URLSearchParams(query)),
           guid, num: Number(num) };
}

export function href(changes, from = address()) {
  const to = { ...from, ...changes };
  const query = String(new URLSearchParams(Object.keys(DEFAULTS)
    .filter(key => to[key] !== DEFAULTS[key]).map(key => [key, to[key]])));

  return `#${to.guid}${to.num ? `/${to.num}` : ""}${query && "?"}${query}`;
}

// A node, or the cable at one of its ports.
export const hrefOf = ({ guid }, num = 0, from = address()) =>
  href({ guid, num }, from);

export const go = changes => { location.hash = href(changes); };

// The window, as the daemon's routes take it.
export function times() {
  const { since, until } = address();

  return until ? { since, until } : { since };
}

const TIMEOUT_MS = 30000;

// What a route answers, or null for no content.
export async function get(route, query) {
  const response = await fetch(`${route}?${new URLSearchParams(query)}`,
                               { signal: AbortSignal.timeout(TIMEOUT_MS) });

  if (!response.ok) throw new RangeError((await response.text()).trim());
  return response.status === 204 ? null : response.json();
}
