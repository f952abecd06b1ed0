// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
// The cables of the picture, drawn between where its switches have come to lie.
import { address, hrefOf } from "./address.js";
import { SIGNS, classes, element, show, svg } from "./dom.js";
import { endText, fabric, isSwitch, named } from "./fabric.js";

// More lines than this of one kind would only be a grey area.
const LINE_LIMIT = 400;
const SPREAD = 20; // pixels between the signs of marked cables
const BENDS = [0, 1, -1, 2, -2, 3, -3, 4, -4].map(n => n * SPREAD);

export const LOAD_STEPS = [0, 5, 25, 50, 75];

export const loadClass = load => load === null ? "load-unknown" :
  `load${LOAD_STEPS.filter(step => step <= load).length - 1}`;

const pairOf = end => `${end.node.guid} ${end.peer.node.guid}`;

function groupByPair(ends) {
  const groups = new Map(ends.map(end => [pairOf(end), []]));

  for (const end of ends) groups.get(pairOf(end)).push(end);
  return [...groups.values()];
}

function findBoxes() {
  const origin = element("picture").getBoundingClientRect();

  return new Map([...element("tiers").querySelectorAll(".switch")].map(box => {
    const { x, y, width, height } = box.getBoundingClientRect();

    return [box.dataset.key,
            { x: x - origin.x + width / 2, y: y - origin.y + height / 2, half: height / 2,
              halfWidth: width / 2 }];
  }));
}

// From the edge of one box to that of the other, bent aside by so many pixels.
function curve(boxes, end, aside = 0) {
  const a = boxes.get(end.node.guid), b = boxes.get(end.peer.node.guid);
  const level = Math.abs(a.y - b.y) < 4, down = level || b.y > a.y ? 1 : -1;
  const y1 = a.y + down * a.half, y2 = b.y + (level ? 1 : -down) * b.half;
  const [dx, dy] = [b.x - a.x, y2 - y1], length = Math.hypot(dx, dy) || 1;
  const x = (a.x + b.x) / 2 - (level ? 0 : aside * dy / length);
  const y = (y1 + y2) / 2 + (level ? SPREAD + aside : aside * dx / length);

  return { x, y, d: `M${a.x} ${y1}Q${2 * x - (a.x + b.x) / 2} ${2 * y - (y1 + y2) / 2} ${b.x} ${y2}` };
}

// Whether a sign has room there, beside the switches.
const hasRoom = (boxes, { x, y }) => [...boxes.values()].every(box =>
  Math.abs(box.x - x) > box.halfWidth + 6 || Math.abs(box.y - y) > box.half + 6);

// Bends each cable as little as it takes for its sign to be clear of the others, and of switches.
function separateCurves(boxes, ends) {
  const curves = [], width = element("picture").clientWidth;
  const isApart = ({ x, y }) => x > 0 && x < width &&
    curves.every(other => Math.hypot(other.x - x, other.y - y) > SPREAD - 1);

  for (const end of ends) {
    const apart = BENDS.map(aside => curve(boxes, end, aside)).filter(isApart);

    curves.push(apart.find(middle => hasRoom(boxes, middle)) || apart[0] || curve(boxes, end));
  }
  return curves;
}

function markedCable(end, finding, { x, y, d }, chosen) {
  return svg("a", { href: hrefOf(end.node, end.num), tabindex: -1,
                    class: classes(finding && ["bad", finding.severity], chosen && "chosen") },
    svg("title", {}, `${endText(named(end))} to ${endText(named(end.peer))}`),
    chosen && svg("path", { d, class: "halo" }), svg("path", { d }),
    finding && svg("text", { x, y: y + 5 }, SIGNS[finding.severity]));
}

const loadOf = ends => Math.max(...ends.flatMap(end => [end.load, end.peer.load])
  .map(load => load === null ? -1 : load));

// Returns the groups of parallel cables to draw plainly, and a word on the rest.
function plainCables(trunks, { node, routes }, byLoad) {
  const all = groupByPair(routes ? trunks.filter(end => end.where) : trunks);

  if (all.length <= LINE_LIMIT) return [all, ""];
  if (node && isSwitch(node)) {
    return [all.filter(([end]) => end.node === node || end.peer.node === node), ""];
  }
  if (byLoad) {
    return [all.filter(ends => loadOf(ends) >= LOAD_STEPS[3])
      .sort((a, b) => loadOf(b) - loadOf(a)).slice(0, LINE_LIMIT / 8),
    "Only the busiest cables are drawn."];
  }
  return [[], "Choose a switch to see its cables."];
}

export function drawWires(choice) {
  const boxes = findBoxes(), byLoad = address().colour === "load";
  const where = new Map((choice.routes || []).map(route => [route.end, route.where]));
  const isDrawn = end => boxes.has(end.node.guid);
  const isChosen = end => end === choice.end || end.peer === choice.end;
  // A dead switch has its own sign, and its cables are not to blame.
  const findingOn = end => choice.findingsAt(end).find(({ cause }) => cause !== "switch_down");
  const trunks = fabric.cables.filter(end => isDrawn(end) && isDrawn(end.peer));

  for (const end of trunks) end.where = where.get(end);
  const [plain, remark] = plainCables(trunks, choice, byLoad);
  const marked = trunks.filter(end => findingOn(end) || isChosen(end))
    .filter((end, i) => i < LINE_LIMIT || isChosen(end));
  const curves = separateCurves(boxes, marked);

  show("cables", plain.map(ends => svg("path", {
    d: curve(boxes, ends[0]).d,
    class: classes(byLoad && loadOf(ends) >= 0 && loadClass(loadOf(ends)),
                   ends[0].where && `route ${ends[0].where}`),
  })));
  show("marked", marked.map((end, i) => markedCable(end, findingOn(end), curves[i], isChosen(end))));
  show("remark", remark);
}
