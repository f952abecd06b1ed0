// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// Fetches what the address asks for, and keeps the page up to date.
import { NoAnswer, address, get, href, times } from "./address.js";
import { cableDetails, cableHead, cableSummary } from "./cable.js";
import { now, roughDuration, timeText, zoneText } from "./clock.js";
import { SIGNS, count, element, html, legendKey, show } from "./dom.js";
import {
  adaptersOf, endAt, endText, endsOf, fabric, isSwitch, loadFabric, named, nodeAt, placeFindings,
  titleOf, worstEnd,
} from "./fabric.js";
import { refusal, reportBody, verdictLine, verdictText } from "./findings.js";
import { incidentView } from "./incidents.js";
import { jobView, withPresentAdvice } from "./job.js";
import { followAddress } from "./navigation.js";
import { nodeView } from "./node.js";
import { drawPicture } from "./picture.js";
import { drawPlot, redrawPlot } from "./plot.js";
import { matchList, search } from "./search.js";
import { workSheet } from "./sheet.js";
import { LOAD_STEPS } from "./wires.js";

const REFRESH_MS = 2000, PATIENCE_MS = 3000, ASK_AGAIN_S = 5;

// The latest answer for each part of the page, with its question and edition.
const answers = {};
// The open findings. The header, the views and all badges show these, whatever is listed.
let present = null;
let silence = "", lastCurrent = 0;
// A sentence for each part that could not be drawn the last time.
let faults = [];

// A proxy's error in place of the findings is no answer either.
const blame = error => error instanceof NoAnswer || error instanceof RangeError ?
  `ibwatchd does not answer (${error.message})` :
  `the page could not use the answer of ibwatchd (${error.message})`;

// The part's answer, unless that is to another question than the address asks.
function answerOf(part) {
  const { question, value } = answers[part] || {};

  return question === JSON.stringify(questions()[part]) ? value : undefined;
}

function choice() {
  const { guid, num } = address(), node = nodeAt(guid);

  if (!node) return {};
  if (num) return { node, end: node.ends.get(num), isCable: node.ends.has(num) };
  return { node, end: isSwitch(node) ? undefined : worstEnd(endsOf(node)) };
}

// [route, query] for what is listed; nothing for the open findings, or for a job without hosts.
function listQuestion() {
  const { job, list, since } = address();

  if (job !== null) return job && ["job", { ...times(), format: "report", node: job }];
  if (list === "incidents") return ["incidents", { since }];
  return since !== "1d" && ["diagnose", { since, format: "report" }];
}

// [route, query] for each part that is shown.
function questions() {
  const { q } = address(), { node, end, isCable } = choice();

  return {
    list: listQuestion(),
    found: q && ["search", q],
    node: node && !isCable &&
      ["diagnose", { format: "report", node: adaptersOf(node).map(a => a.guid).join() }],
    history: end && ["history", { ...times(), node: end.node.guid, port: end.num }],
  };
}

// Asks once for each judgement or doubt of it, and not while the same question is under way.
// A time that is unknown grows without any judgement.
async function ask(part) {
  const wanted = questions()[part], question = JSON.stringify(wanted);
  const tick = part === "history" && present.why && Math.floor(now() / ASK_AGAIN_S);
  const edition = `${fabric.edition} ${present.why} ${tick}`;
  const last = answers[part] || {}, isSame = last.question === question;

  if (!wanted || isSame && (last.isAsking || last.edition === edition)) return;
  const answer = answers[part] = { question, edition, value: isSame && last.value, isAsking: true };

  try {
    answer.value = await (wanted[0] === "search" ? search(wanted[1]) : get(...wanted).catch(refusal));
  } catch (error) {
    answer.value = refusal(new RangeError(blame(error)));
    answer.edition = "";
  }
  answer.isAsking = false;
  if (!isSame || JSON.stringify(last.value) !== JSON.stringify(answer.value)) showAll();
}

const askAll = () => present && !silence && Object.keys(questions()).forEach(ask);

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

function workListLinks(report) {
  const [route, query] = listQuestion() || ["diagnose", {}];

  return report && report.findings && (!report.why || report.findings.length) && !silence &&
    html("span", { class: "work" }, "Work list: ", html("button", { id: "print" }, "Print"), " ",
         html("a", { href: `${route}?${new URLSearchParams({ ...query, format: "csv" })}`,
                     download: "work-list.csv" }, "CSV"));
}

const differsFromHeader = report =>
  report.verdict !== present.verdict || report.findings.length !== present.findings.length;

// The answer that the list shows, if it has come.
function listed() {
  const { job } = address(), answer = listQuestion() ? answerOf("list") : job === null && present;

  return job && answer ? withPresentAdvice(answer, present.findings) : answer;
}

function showList() {
  const { job, list } = address(), isJob = job !== null, isPast = !isJob && list === "incidents";
  const isAsked = Boolean(listQuestion()), shown = listed();
  const noJob = { job: null, from: "", until: "" };
  const tab = (text, changes, isCurrent) =>
    html("a", { href: href(changes), "aria-current": isCurrent && "page" }, text);

  show("tabs", tab("Findings", { ...noJob, list: "" }, !isJob && !isPast),
       tab("A job", { job: job || "", list: "" }, isJob),
       tab("Incidents", { ...noJob, list: "incidents" }, isPast), workListLinks(shown));
  element("job").hidden = !isJob;
  if (!shown) show("findings", isAsked ? "Loading" : isJob && jobView());
  else if (isJob) show("findings", jobView(shown));
  else if (isPast) show("findings", incidentView(shown, present.findings));
  else show("findings", differsFromHeader(shown) && verdictLine(shown), reportBody(shown));
}

// It takes the place of all else on paper, unless past incidents are listed. Those are then unfolded.
function showSheet() {
  const report = listed();

  show("sheet", report && report.work_list && workSheet(report, address().job));
  if (report && report.incidents) {
    element("findings").querySelectorAll(".more").forEach(more => { more.open = true; });
  }
}

// What the address names, but the fabric lacks.
function missingText() {
  const { guid, num } = address(), { node, isCable } = choice();

  if (!guid || !fabric.edition) return "";
  if (!node) return `No node has the GUID ${guid}. It may have been replaced, or be of another fabric.`;
  return num && !isCable ? `No cable is known at port ${num}.` : "";
}

function showDetail() {
  const { node, end, isCable } = choice(), history = answerOf("history"), missing = missingText();

  element("detail").hidden = !node && !missing;
  show("title", isCable ? `Cable at ${endText(named(end))}` : node ? titleOf(node) : "Not found");
  show("missing", missing);
  show("node", node && !isCable && nodeView(node, !silence && answerOf("node"), end));
  show("cable", end && cableHead(end, isCable, answerOf("list")));
  show("summary", history && cableSummary(silence ? { why: silence } : history));
  drawPlot(history);
  show("past", history && cableDetails(history));
}

// A job's picture marks what lay on its routes then, and nothing of the present.
function showPicture() {
  const at = address(), { cables, findings = [] } = answerOf("list") || {};
  const { node, end, isCable } = choice();
  const nodes = [...fabric.nodes.values()], switches = nodes.filter(isSwitch).length;

  drawPicture({
    node, end: isCable && end, findingsAt: at.job ? placeFindings(findings) : fabric.findingsAt,
    routes: cables && cables
      .map(([guid, num, where]) => ({ end: endAt({ guid, num }), where })).filter(r => r.end),
  });
  show("census", fabric.edition && `${count(switches, "switch", "switches")}, ` +
       `${count(nodes.filter(n => !isSwitch(n) && !n.inner).length, "adapter")}, ` +
       count(fabric.cables.filter(e => !e.peer.node.inner).length, "cable"));
  show("legend", at.job && "On the job's routes: ",
       Object.entries(SIGNS).map(([name, sign]) => html("span", { class: name }, `${sign} ${name} `)),
       at.colour === "load" && ["· Busiest link in the last sweep, from ",
                                LOAD_STEPS.map((step, i) => legendKey(`load${i}`, `${step}%`))],
       cables && [legendKey("route", "the job's routes"),
                  legendKey("route possible", "possible routes")]);
}

function prepareFabric() {
  // Without the daemon, nobody knows whether a link is still up.
  for (const end of silence ? fabric.cables.flatMap(e => [e, e.peer]) : []) {
    Object.assign(end, { state: "unreachable", load: null });
  }
  fabric.isCurrent = Boolean(present && !present.why && !silence);
  fabric.findingsAt = placeFindings(present ? present.findings : []);
}

function showMatches() {
  const found = answerOf("found");

  show("matches", found && matchList(found));
}

function showNotes() {
  const age = Date.now() / 1000 - now();

  show("file", fabric.file && `This is not live. It shows ${fabric.file}, as of ${timeText(now())}` +
       (age > 0 ? `, which is ${roughDuration(age)} ago.` : "."));
  show("zone", fabric.edition && `Times are ${zoneText()}`);
}

const PARTS = {
  badges: prepareFabric, verdict: () => showVerdict(present), matches: showMatches,
  list: showList, details: showDetail, picture: showPicture, notes: showNotes,
};

// A part that fails holds up no other, and is tried again at each refresh.
function showAll() {
  faults = [];
  for (const [name, draw] of Object.entries(PARTS)) {
    try {
      draw();
    } catch (error) {
      faults.push(`This page could not draw the ${name} (${error.message}). `);
      console.error(error);
    }
  }
  element("fault").hidden = !faults.length;
  show("fault", faults, "What it shows there may be out of date.");
}

function fallSilent(error) {
  silence = blame(error);
  fabric.edition = fabric.edition && "stale";
  showAll();
}

// A frozen daemon still accepts connections, so only the time tells.
function impatiently(request) {
  const timer = setTimeout(fallSilent, PATIENCE_MS, new NoAnswer(`nothing for ${PATIENCE_MS / 1000} s`));

  return request.finally(() => clearTimeout(timer));
}

// The fabric is fetched after the findings, so that it is never older than they.
async function refresh() {
  const report = await impatiently(get("diagnose", { format: "report" }));
  const isNew = await impatiently(loadFabric().catch(error => !refusal(error)));
  const changed = isNew || silence || JSON.stringify(report) !== JSON.stringify(present);

  present = report;
  silence = "";
  if (!report.why) lastCurrent = now();
  // A proof is counted down in seconds.
  if (changed || faults.length || report.findings.some(f => f.state === "proving")) showAll();
  askAll();
}

function keepUpToDate() {
  refresh().catch(fallSilent).finally(() => setTimeout(keepUpToDate, REFRESH_MS));
}

addEventListener("resize", () => { showPicture(); redrawPlot(); });
addEventListener("beforeprint", showSheet);
addEventListener("click", ({ target }) => target.id === "print" && print());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redrawPlot);
followAddress(() => { showAll(); askAll(); });
keepUpToDate();
