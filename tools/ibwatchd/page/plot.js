// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// One cable's history: a strip for each counter that rose, and one for outages.
import { endText, html, svg, timeText } from "./dom.js";

const WIDTH = 400, HEIGHT = 44, HEAD = 18;

function strip(history, title, bars) {
  const width = WIDTH / history.n_steps;
  const span = history.to - history.from;
  const totals = bars.map(bar => bar.port + bar.peer);
  const most = Math.max(...totals), sum = totals.reduce((a, b) => a + b);
  const size = amount => amount && Math.max(2, HEIGHT * amount / most);
  const rect = (bar, end, below) => bar[end] > 0 && svg("rect", {
    class: `bar ${end}`, x: bar.step * width, width: width - 1,
    y: HEAD + HEIGHT - size(bar[end]) - below, height: size(bar[end]),
  }, svg("title", {}, `${bar[end]} from ` +
         timeText(history.from + span * bar.step / history.n_steps)));

  return svg("svg", { viewBox: `0 0 ${WIDTH} ${HEAD + HEIGHT + 6}` },
    svg("text", { y: 12, class: "left" }, `${title}: ${sum}`),
    svg("text", { x: WIDTH, y: 12, class: "right quiet" }, `highest bar ${most}`),
    svg("rect", { class: "blank", y: HEAD, height: HEIGHT,
                  width: WIDTH * (history.known_from - history.from) / span }),
    svg("line", { class: "axis", x2: WIDTH, y1: HEAD + HEIGHT, y2: HEAD + HEIGHT }),
    bars.flatMap(bar => [rect(bar, "port", 0), rect(bar, "peer", size(bar.port))]));
}

export function drawHistory(history) {
  const { steps, port, peer } = history;
  const names = new Set(steps.flatMap(s => Object.keys({ ...s.port, ...s.peer })));
  const flags = new Set(steps.flatMap(s => s.flags));
  const strips = [...names].map(name => strip(history, name, steps.map(s => (
    { step: s.step, port: s.port[name] ?? 0, peer: s.peer[name] ?? 0 }))));
  const quiet = text => html("p", { class: "quiet" }, text);

  if (steps.some(s => s.outages))
    strips.push(strip(history, "Seen going down", steps.map(s => (
      { step: s.step, port: s.outages, peer: 0 }))));
  return [
    html("p", {}, endText(port) + (peer ? ` to ${endText(peer)}` : "")),
    ...strips,
    quiet(`${strips.length ? "From" : "No errors and no outage from"} ` +
          `${timeText(strips.length ? history.from : history.known_from)} to ` +
          `${timeText(history.to)}.`),
    strips.length && quiet(
      `Filled bars are counted by ${port.name}, hollow ones by its peer. ` +
      "Nothing is known of shaded time." +
      (flags.has("saturated") || flags.has("cleared") ?
        " Some amounts are lower bounds." : "") +
      (flags.has("uncertain") ? " Some may repeat old errors." : "")),
    history.caveats.length && quiet(`Note: ${history.caveats.join("; ")}.`),
  ];
}
