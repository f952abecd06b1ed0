// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// A cable's strips on one time axis, drawn by dygraphs.
/* global Dygraph */
import { repairsOf } from "./cable.js";
import { timeText, zoneAt } from "./clock.js";
import { element, html, quiet } from "./dom.js";
import { endText } from "./fabric.js";

const STRIP_HEIGHT = 62, AXIS_HEIGHT = 20;

const compact = new Intl.NumberFormat("en", { notation: "compact" });
const percent = value => `${Number(value.toFixed(1))}%`;
const power = value => value.toExponential(0);

const SAMPLED = [
  { key: "load", title: "Load sent", text: percent, range: [0, 105] },
  { key: "peak_stalled", title: "Stalled, in the worst sweep", text: percent },
  { key: "raw_ber", title: "Raw errors a bit", text: power, log: true },
  { key: "effective_ber", title: "Errors a bit after FEC", text: power, log: true },
  { key: "temperature", title: "Temperature", text: value => `${Math.round(value)} °C` },
];

let graphs = [], drawn = null;

// Its own legend is made of inline HTML, which the page's security policy forbids.
if (window.Dygraph) Dygraph.PLUGINS = [Dygraph.Plugins.Axes, Dygraph.Plugins.Grid];

const colour = name => getComputedStyle(document.body).getPropertyValue(`--${name}`);

const timeOf = ({ from, to, n_steps: n }, step) => from + (to - from) * step / n;

// Each has a pair of values for each step, of the port and its peer; null is unknown.
function stripsOf(history) {
  const { steps, samples, unknown } = history;
  const events = new Map(steps.map(step => [step.step, step]));
  const names = [...new Set(steps.flatMap(s => Object.keys({ ...s.port, ...s.peer })))];
  const isKnown = i => !unknown.some(
    span => span.from < timeOf(history, i + 1) && span.to > timeOf(history, i));
  const errors = name => samples.map((_, i) => ["port", "peer"].map((side, end) =>
    events.has(i) && events.get(i)[side][name] ||
    (isKnown(i) && history.ends[end] && !history.ends[end].blind ? 0 : null)));
  const isInGap = i => unknown.some(
    span => span.from <= timeOf(history, i) && span.to >= timeOf(history, i + 1));
  const isCapped = samples.flat().some(sample => sample.saturated);

  return [
    ...(names.length ? names : ["Errors"]).map(name => (
      { title: name, text: compact.format, values: errors(name), filled: true })),
    ...SAMPLED.map(strip => ({
      ...strip,
      title: strip.title + (strip.key === "peak_stalled" && isCapped ? " (at least)" : ""),
      values: samples.map((pair, i) => pair.map(({ [strip.key]: value = null }) =>
        isInGap(i) || strip.log && !value ? null : value)),
    })).filter(strip => strip.values.flat().some(value => value !== null)),
  ];
}

function hatching(canvas) {
  const tile = html("canvas", { width: 7, height: 7 }), pen = tile.getContext("2d");

  pen.strokeStyle = colour("quiet");
  pen.globalAlpha = 0.5;
  pen.moveTo(0, 7);
  pen.lineTo(7, 0);
  pen.stroke();
  return canvas.createPattern(tile, "repeat");
}

function shade(history, toAxis) {
  return (canvas, area, graph) => {
    const band = (style, width) => ({ time, from = time, to = time }) => {
      const [left, right] = [from, to].map(t => graph.toDomXCoord(toAxis(t)));

      canvas.fillStyle = style;
      canvas.fillRect(Math.min(left, area.x + area.w - width), area.y,
                      Math.max(width, right - left), area.h);
    };

    history.unknown.forEach(band(hatching(canvas), 4));
    history.outages.forEach(band(colour("outage"), 3));
    repairsOf(history).filter(({ time }) => time >= history.from && time <= history.to)
      .forEach(band(colour("repair"), 2));
  };
}

function rangeOf({ range, values, log, key }) {
  const known = values.flat().filter(value => value !== null);
  const [least, most] = [Math.min(...known), Math.max(0, ...known)];

  if (log) return [least / 5, most * 5];
  return range || (key === "temperature" ? [least - 5, most + 5] : [0, Math.max(1, most) * 1.1]);
}

function drawStrip(history, strip, hasAxis) {
  const { offset } = zoneAt(history.to), toAxis = time => (time + offset) * 1000;
  const reading = html("span", { class: "quiet" }), box = html("div", { class: "strip" });
  const rows = [...strip.values, ...strip.values.slice(-1)]
    .map((pair, i) => [new Date(toAxis(timeOf(history, i))), ...pair]);
  const range = rangeOf(strip);

  element("strips").append(html("h4", {}, strip.title, reading), box);
  return new Dygraph(box, rows, {
    width: element("strips").clientWidth, height: STRIP_HEIGHT + hasAxis * AXIS_HEIGHT,
    labels: ["time", "port", "peer"], labelsUTC: true,
    colors: [colour("info"), colour("peer")], strokeWidth: 1.5,
    series: { peer: { strokePattern: [4, 2] } },
    stepPlot: true, fillGraph: strip.filled, logscale: strip.log, valueRange: range,
    interactionModel: {}, underlayCallback: shade(history, toAxis),
    axisLineColor: colour("line"), gridLineColor: colour("line"), axisLabelFontSize: 11,
    axes: {
      x: { drawAxis: hasAxis, pixelsPerLabel: 60 },
      y: { axisLabelWidth: 44, drawGrid: false,
           ticker: () => [range[0], range[1] / (strip.log ? 5 : 1.1)]
             .map((v, top) => strip.range && top ? 100 : v)
             .map(v => ({ v, label: strip.text(v) })) },
    },
    highlightCallback: (event, x, points, row) => {
      reading.textContent = ` ${timeText(timeOf(history, row))}: ` + rows[row].slice(1)
        .map(value => value === null ? "unknown" : strip.text(value)).join(" and ");
    },
    unhighlightCallback: () => { reading.textContent = ""; },
  });
}

function legend({ port, peer, to }) {
  const key = (kind, text) => html("span", { class: `key ${kind}` }, text);

  return quiet(key("port", endText(port)), peer && key("peer", endText(peer)),
               key("outage", "outage"), key("gap", "unknown"), key("repair", "repair"),
               `Times are ${zoneAt(to).name}.`);
}

export function drawPlot(history) {
  if (history === drawn) return;
  const strips = history && !history.why ? stripsOf(history) : [], box = element("strips");

  drawn = history;
  // Measuring an empty box would scroll the panel.
  box.style.minHeight = `${box.offsetHeight}px`;
  graphs.splice(0).forEach(graph => graph.destroy());
  box.replaceChildren();
  if (strips.length && window.Dygraph) {
    graphs = strips.map((strip, i) => drawStrip(history, strip, !i || i === strips.length - 1));
    box.append(legend(history));
  } else if (strips.length) {
    box.append(quiet("The plots need the library dygraphs; see ibwatchd(8)."));
  }
  box.style.minHeight = "";
}

export function redrawPlot() {
  const history = drawn;

  drawn = null;
  drawPlot(history);
}
