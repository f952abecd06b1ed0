// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// A cable's strips on one time axis, drawn by dygraphs.
/* global Dygraph */
import { RATE_NAMES, repairsIn } from "./cable.js";
import { timeText, zoneAt } from "./clock.js";
import { element, html, legendKey, quiet, show, table } from "./dom.js";
import { endText } from "./fabric.js";

const STRIP_HEIGHT = 62, AXIS_HEIGHT = 20, DIGIT_WIDTH = 7, DOT_RADIUS = 3.5;

const percent = value => `${Number(value.toFixed(1))}%`;
const degrees = value => `${Math.round(value)} °C`;
const power = value => value ? Number(value.toPrecision(2)).toExponential() : "0";

const SAMPLED = [
  { key: "load", title: "Load sent", text: percent, full: 100 },
  { key: "peak_stalled", title: "Stalled, in the worst sweep", text: percent },
  { key: "raw_ber", title: "Raw errors a bit", note: "mean of each hour", text: power, log: true },
  { key: "effective_ber", title: RATE_NAMES.effective_ber, note: "mean of each hour, or a bad reading",
    text: power, log: true },
  { key: "symbol_ber", title: RATE_NAMES.symbol_ber, text: power, log: true },
  { key: "temperature", title: "Temperature", note: "highest of each hour", text: degrees },
];

// `cursor` is the time whose values are spelt out below the strips, or null.
let graphs = [], strips = [], drawn = null, cursor = null;

// Its own legend is made of inline HTML, which the page's security policy forbids.
if (window.Dygraph) Dygraph.PLUGINS = [Dygraph.Plugins.Axes, Dygraph.Plugins.Grid];

const colour = name => getComputedStyle(document.body).getPropertyValue(`--${name}`);

const timeOf = ({ from, to, n_steps: n }, step) => from + (to - from) * step / n;

const stepOf = ({ from, to, n_steps: n }, time) =>
  Math.max(0, Math.min(n - 1, Math.floor((time - from) / (to - from) * n) || 0));

const toAxis = time => (time + zoneAt(drawn.to).offset) * 1000;

// A count is 0 only if that end was watched throughout the step.
function countedStrips(history) {
  const { steps, samples, unknown, ends } = history;
  const events = new Map(steps.map(step => [step.step, step]));
  const names = [...new Set(steps.flatMap(s => Object.keys({ ...s.port, ...s.peer })))];
  const isKnown = (i, end) => ends[end] && !unknown.some(span => span.end !== 1 - end &&
    span.from < timeOf(history, i + 1) && span.to > timeOf(history, i));
  const values = name => samples.map((_, i) => ["port", "peer"].map((side, end) =>
    events.has(i) && events.get(i)[side][name] || (isKnown(i, end) ? 0 : null)));
  // A line at 0 would belie errors that only a rate tells of.
  const hasRates = samples.flat().some(sample => Object.keys(RATE_NAMES).some(key => sample[key]));

  return (names.length || hasRates ? names : ["Errors"]).map(name => (
    { title: name, text: String, values: values(name), isCount: true }));
}

function sampledStrips(history) {
  const { samples, unknown } = history;
  const isInGap = i => unknown.some(span => span.end === undefined &&
    span.from <= timeOf(history, i) && span.to >= timeOf(history, i + 1));
  const isCapped = samples.flat().some(sample => sample.saturated);

  return SAMPLED.map(strip => ({
    ...strip,
    title: strip.title + (strip.key === "peak_stalled" && isCapped ? " (at least)" : ""),
    values: samples.map((pair, i) =>
      pair.map(({ [strip.key]: value = null }) => isInGap(i) ? null : value)),
  })).filter(strip => strip.values.flat().some(value => strip.log ? value : value !== null));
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

// What is unknown at only one end leaves the strip clear for the other.
function shade(history) {
  return (canvas, area, graph) => {
    const band = (style, width) => ({ from, to, end }) => {
      const [left, right] = [from, to].map(t => graph.toDomXCoord(toAxis(Math.max(t, history.from))));

      canvas.fillStyle = style;
      canvas.fillRect(Math.min(left, area.x + area.w - width), area.y,
                      Math.max(width, right - left), end === undefined ? area.h : area.h / 5);
    };

    history.unknown.forEach(band(hatching(canvas), 4));
    history.outages.forEach(band(colour("outage"), 3));
    repairsIn(history).map(time => ({ from: time, to: time })).forEach(band(colour("repair"), 2));
  };
}

// The two values that the axis names.
function ticksOf({ full, values, log, key }) {
  const known = values.flat().filter(value => log ? value : value !== null);
  const [least, most] = [Math.min(...known), Math.max(0, ...known)];

  if (log) return [least / 5, most];
  return key === "temperature" ? [least - 5, most] : [0, full || Math.max(1, most)];
}

// A step is only a few pixels wide, so each count has a dot on top.
function dot(graph, name, canvas, x, y, fill, size, row) {
  if (!graph.getValue(row, name === "port" ? 1 : 2) || row === graph.numRows() - 1) return;
  const area = graph.getArea();

  canvas.beginPath();
  canvas.fillStyle = fill;
  canvas.arc(Math.min(x + area.w / drawn.n_steps / 2, area.x + area.w - DOT_RADIUS), y,
             DOT_RADIUS, 0, 2 * Math.PI);
  canvas.fill();
}

// An empty row breaks the line at each repair. A logarithmic axis has no place for 0.
function rowsOf(history, { values, log }) {
  const breaks = new Set(repairsIn(history).map(time => stepOf(history, time)));

  return [...values, ...values.slice(-1)].flatMap((pair, i) => {
    const x = new Date(toAxis(timeOf(history, i)));

    return [...breaks.has(i) ? [[x, null, null]] : [],
            [x, ...pair.map(value => log && !value ? null : value)]];
  });
}

function drawStrip(history, strip, hasAxis, labelWidth) {
  const box = html("div", { class: "strip" }), [low, high] = ticksOf(strip);

  element("strips").append(html("h4", {}, strip.title, strip.note && html("small", {}, strip.note)),
                           box);
  return new Dygraph(box, rowsOf(history, strip), {
    width: element("strips").clientWidth, height: STRIP_HEIGHT + hasAxis * AXIS_HEIGHT,
    labels: ["time", "port", "peer"], labelsUTC: true,
    colors: [colour("info"), colour("peer")], strokeWidth: 1.5,
    series: { peer: { strokePattern: [4, 2] } },
    stepPlot: true, logscale: strip.log, rightGap: 8,
    valueRange: [low, strip.log ? high * 5 : high + (high - low) / 8],
    fillGraph: strip.isCount, fillAlpha: 0.5,
    ...strip.isCount && { drawPoints: true, drawPointCallback: dot },
    interactionModel: {}, highlightCircleSize: 0, underlayCallback: shade(history),
    axisLineColor: colour("line"), gridLineColor: colour("line"), axisLabelFontSize: 11,
    axes: {
      x: { drawAxis: hasAxis, pixelsPerLabel: 66 },
      y: { axisLabelWidth: labelWidth, drawGrid: false,
           ticker: () => [low, high].map(v => ({ v, label: strip.text(v) })) },
    },
  });
}

function legend({ port, peer, to }) {
  return quiet(legendKey("port", endText(port)), peer && legendKey("peer", endText(peer)),
               legendKey("outage", "outage"), legendKey("gap", "unknown"), legendKey("repair", "repair"),
               html("span", { class: "zone" }, `Times are ${zoneAt(to).name}.`));
}

function showReading() {
  const step = cursor !== null && graphs.length ? stepOf(drawn, cursor) : null;
  const text = (strip, value) => value === null ? "unknown" : strip.text(value);

  element("cursor").hidden = step === null;
  show("reading", step !== null && table(
    [timeText(timeOf(drawn, step)), ...[drawn.port, drawn.peer].filter(Boolean).map(endText)],
    strips.map(strip => [strip.title, ...strip.values[step].slice(0, drawn.ends.length)
      .map(value => text(strip, value))])));
  if (step === null) return;
  element("cursor").style.left = `${graphs[0].toDomXCoord(toAxis(timeOf(drawn, step + 0.5)))}px`;
}

function point({ clientX }) {
  if (!graphs.length) return;
  const x = graphs[0].toDataXCoord(clientX - element("strips").getBoundingClientRect().x);

  cursor = (x - toAxis(0)) / 1000;
  showReading();
}

element("strips").addEventListener("pointermove", point);
element("strips").addEventListener("pointerdown", point);
element("strips").addEventListener("keydown", event => {
  const move = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];

  if (!move || !graphs.length) return;
  const last = drawn.n_steps - 1, step = cursor === null ? last + 1 : stepOf(drawn, cursor);

  event.preventDefault();
  cursor = timeOf(drawn, Math.max(0, Math.min(last, step + move)) + 0.5);
  showReading();
});

export function drawPlot(history) {
  if (history === drawn) return;
  const box = element("strips");

  drawn = history;
  cursor = history ? cursor : null;
  strips = history && !history.why ? [...countedStrips(history), ...sampledStrips(history)] : [];
  element("plot").hidden = !strips.length;
  // Measuring an empty box would scroll the panel.
  box.style.minHeight = `${box.offsetHeight}px`;
  graphs.splice(0).forEach(graph => graph.destroy());
  box.replaceChildren();
  if (window.Dygraph) {
    const digits = Math.max(5, ...strips.flatMap(s => ticksOf(s).map(tick => s.text(tick).length)));

    graphs = strips.map((strip, i) =>
      drawStrip(history, strip, !i || i === strips.length - 1, digits * DIGIT_WIDTH + 8));
  }
  box.style.minHeight = "";
  show("keys", strips.length && (graphs.length ? legend(history) :
    quiet("The plots need the library dygraphs; see ibwatchd(8).")));
  showReading();
}

export function redrawPlot() {
  const history = drawn;

  drawn = null;
  drawPlot(history);
}
