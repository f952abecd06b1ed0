// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// Fetches what the address asks for, and keeps the page up to date.
import { address, get, go, href, times } from "./address.js";
import { cableDetails, cableHead, cableSummary } from "./cable.js";
import { now, timeText, zoneText } from "./clock.js";
import { SIGNS, count, element, html, show } from "./dom.js";
import {
  adaptersOf, endAt, endText, fabric, isSwitch, loadFabric, named, placeFindings,
} from "./fabric.js";
import { findingList, notes, refusal, verdictText } from "./findings.js";
import { jobView } from "./job.js";
import { nodeView, titleOf, worstRail } from "./node.js";
import { drawPicture } from "./picture.js";
import { drawPlot, redrawPlot } from "./plot.js";
import { matchList, matchesOf, search } from "./search.js";
import { LOAD_STEPS } from "./wires.js";

const REFRESH_MS = 2000, TYPING_MS = 200;

// The latest answer for each part of the page, with its question and edition.
const answers = {};
let silence = "", lastCurrent = 0, wake = () => {}, opener = null, typing = 0;

// The part's answer, unless that is to another question than the address asks.
function answerOf(part) {
  const { question, value } = answers[part] || {};

  return question === JSON.stringify(questions()[part]) ? value : undefined;
}

function choice() {
  const { guid, num } = address(), node = fabric.nodes.get(guid);

  if (!node) return {};
  if (num) return { node, end: node.ends.get(num), isCable: node.ends.has(num) };
  return { node, end: isSwitch(node) ? undefined : worstRail(node) };
}

// [route, query] for each part that is shown.
function questions() {
  const { job, q } = address(), { node, end, isCable } = choice();
  const asReport = { ...times(), format: "report" };

  return {
    report: ["diagnose", asReport],
    job: job && ["job", { ...asReport, node: job }],
    found: q && ["search", q],
    node: node && !isCable &&
      ["diagnose", { ...asReport, node: adaptersOf(node).map(a => a.guid).join() }],
    history: end && ["history", { ...times(), node: end.node.guid, port: end.num }],
  };
}

// Asks once an edition, or always. Returns whether the answer is a new one.
async function ask(part, always) {
  const wanted = questions()[part], question = JSON.stringify(wanted);
  const last = answers[part] || {}, { edition } = fabric;

  if (!wanted || !always && last.question === question && last.edition === edition) return false;
  const value = await (wanted[0] === "search" ? search(wanted[1]) : get(...wanted).catch(refusal));
  answers[part] = { question, edition, value };
  return last.question !== question || JSON.stringify(last.value) !== JSON.stringify(value);
}

function showVerdict(report) {
  const why = silence || report && report.why;
  const verdict = why ? "UNKNOWN" : report ? report.verdict : "Loading";

  element("verdict").className = verdict.toLowerCase();
  show("verdict", why || !report ? verdict : verdictText(report));
  document.title = `${verdict} - ibwatch`;
  element("stale").hidden = !why;
  show("stale", `This page is stale or incomplete: ${why}.` +
       (lastCurrent ? ` It was last current at ${timeText(lastCurrent)}.` : ""));
}

function showLists(report) {
  const { job } = address(), isJob = job !== null, shown = isJob ? answerOf("job") : report;
  const query = new URLSearchParams({ ...times(), format: "csv", ...isJob && { node: job } });
  const tab = (text, changes, isCurrent) =>
    html("a", { href: href(changes), "aria-current": isCurrent && "page" }, text);

  show("tabs", tab("Findings", { job: null }, !isJob), tab("A job", { job: job || "" }, isJob),
       shown && !shown.why && !silence && html("a", {
         href: `${isJob ? "job" : "diagnose"}?${query}`, download: "work-list.csv",
       }, "Download the work list"));
  element("job").hidden = !isJob;
  if (isJob) show("findings", job && !shown ? "Loading" : jobView(shown));
  else show("findings", report && [findingList(report.findings), notes(report.caveats)]);
}

function showDetail() {
  const { node, end, isCable } = choice(), history = answerOf("history");

  element("detail").hidden = !node;
  show("title", node && (isCable ? `Cable at ${endText(named(end))}` : titleOf(node)));
  show("node", node && !isCable && nodeView(node, !silence && answerOf("node")));
  show("cable", end && cableHead(end, isCable));
  show("summary", history && cableSummary(silence ? { why: silence } : history));
  drawPlot(history);
  show("past", history && cableDetails(history));
}

function showPicture() {
  const at = address(), { cables } = answerOf("job") || {};
  const nodes = [...fabric.nodes.values()], switches = nodes.filter(isSwitch).length;
  const key = (kind, text) => html("span", { class: `key ${kind}` }, text);

  drawPicture({ ...choice(), routes: cables && cables
    .map(([guid, num, where]) => ({ end: endAt({ guid, num }), where })).filter(r => r.end) });
  show("census", fabric.edition && `${count(switches, "switch", "switches")}, ` +
       `${count(nodes.filter(node => !isSwitch(node) && !node.inner).length, "adapter")}, ` +
       count(fabric.cables.filter(end => !end.peer.node.inner).length, "cable"));
  show("legend",
       Object.entries(SIGNS).map(([name, sign]) => html("span", { class: name }, `${sign} ${name} `)),
       at.colour === "load" && ["· Busiest link in the last sweep, from ",
                                LOAD_STEPS.map((step, i) => key(`load${i}`, `${step}%`))],
       cables && [key("route", "the job's routes"), key("route possible", "possible routes")]);
}

function showAll() {
  const report = answerOf("report"), found = answerOf("found");

  // Without the daemon, nobody knows whether a link is still up.
  for (const end of silence ? fabric.cables.flatMap(e => [e, e.peer]) : []) {
    Object.assign(end, { state: "unreachable", load: null });
  }
  placeFindings((answerOf("job") || report || { findings: [] }).findings);
  showVerdict(report);
  show("matches", found && matchList(found, !silence && report && !report.why));
  showLists(report);
  showDetail();
  showPicture();
  show("zone", fabric.edition && `Times are ${zoneText()}`);
}

// The fabric is fetched after the findings too, so that it is never older than they.
async function refresh() {
  const { since, until } = address(), wasSilent = silence;
  const load = () => loadFabric().catch(error => !refusal(error));
  let changed = await load();

  changed = await ask("report", since === "1d" && !until) || changed;
  changed = await load() || changed;
  silence = "";
  if (!until && answerOf("report") && !answerOf("report").why) lastCurrent = now();
  if (changed || wasSilent) showAll();
  for (const part of ["found", "node", "history", "job"]) {
    if (await ask(part)) showAll();
  }
}

function setControls() {
  const { since, until, q, job, colour } = address(), windows = element("since");
  const other = windows.options[windows.length - 1];

  other.textContent = until ? `${since} to ${until}` : `since ${since}`;
  windows.value = until ? "" : since;
  other.selected = other.selected || windows.selectedIndex < 0;
  other.hidden = !other.selected;
  if (element("search").value.trim() !== q) element("search").value = q;
  element("colour").value = colour;
  Object.entries({ hosts: job || "", from: since, until })
    .forEach(([id, value]) => { element(id).value = value; });
}

function followAddress({ oldURL = "" } = {}) {
  const place = url => url.replace(/^[^#]*#?|\?.*/g, "");
  const from = document.activeElement;

  setControls();
  showAll();
  wake();
  if (!choice().node || place(oldURL) === place(location.href) || from.id === "search") return;
  if (!element("detail").contains(from) && from !== document.body) opener = from;
  element("detail").scrollTop = 0;
  element("title").focus();
}

// A search with one result opens it. Typing leaves no trail in the browser's history.
async function followTyping() {
  const q = element("search").value.trim();
  const matches = q ? matchesOf(await search(q).catch(() => ({ guids: [] }))) : [];

  if (q !== element("search").value.trim()) return;
  location.replace(href(matches.length === 1 ? { q, guid: matches[0].guid, num: 0 } : { q }));
}

function close() {
  if (!address().guid) return go({ q: "" });
  if (opener && opener.isConnected) opener.focus();
  return go({ guid: "", num: 0 });
}

element("search").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(followTyping, TYPING_MS);
});
element("since").addEventListener("change", ({ target }) =>
  target.value && go({ since: target.value, until: "" }));
element("colour").addEventListener("change", ({ target }) => go({ colour: target.value }));
element("job").addEventListener("submit", event => {
  const [job, since, until] = ["hosts", "from", "until"].map(id => element(id).value.trim());

  event.preventDefault();
  go({ job, since: since || "1d", until });
});
element("close").addEventListener("click", close);
addEventListener("keydown", event => {
  if (event.key !== "Escape") return;
  event.preventDefault();
  close();
});
addEventListener("hashchange", followAddress);
addEventListener("resize", () => { showPicture(); redrawPlot(); });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawPlot);

async function keepUpToDate() {
  const rest = new Promise(resolve => { wake = resolve; });

  await refresh().catch(error => {
    silence = `ibwatchd does not answer (${error.message})`;
    fabric.edition = "stale";
    showAll();
  });
  setTimeout(wake, REFRESH_MS);
  rest.then(keepUpToDate);
}

followAddress();
keepUpToDate();
