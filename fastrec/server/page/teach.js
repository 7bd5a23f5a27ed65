// The Teach tab: marking an object, and the list of what was learnt.

import * as api from "./api.js";
import { $, element, notify, removeButton, sentence } from "./dom.js";
import { change, examplePicture, model, swatch } from "./model.js";
import { current, keepMarks, marksOf } from "./photographs.js";
import { boundsOf, boxBetween, cornersOf, offer, onScreen, pen, redraw, zoom } from "./viewer.js";

let marks = {};

const kind = () => model.kind ?? $("teach-form").kind.value;

function mark(changes) {
  keepMarks(current, Object.assign(marks, changes));
  describeMarks();
  redraw();
}

const brush = (erases) => (start) => {
  const stroke = { points: [start], radius: $("brush").value / zoom(), erases };
  mark({ strokes: [...(marks.strokes ?? []), stroke] });
  return (point) => {
    stroke.points.push(point.map((at) => Math.round(at * 10) / 10));
    mark({});
  };
};

const BOX = { name: "Box", hint: "Drag a box round the object, with a little room.", box: (box) => mark({ box }) };
const PAINT = { name: "Paint", hint: "Paint over the object, to leave out what lies round it.", sweep: brush(false) };
const ERASE = { name: "Erase", hint: "Rub out what is not the object, or what varies.", sweep: brush(true) };
const GRIP = { name: "Grip point", hint: "Click the point whose position you want to be told.", click: (grip) => mark({ grip }) };

function paintMask() {
  const { canvas } = pen.context;
  const layer = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  layer.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(layer, { lineCap: "round", lineJoin: "round", strokeStyle: "#4da3ff", fillStyle: "#4da3ff" });
  if (marks.strokes.every((stroke) => stroke.erases)) {
    layer.fillRect(...boundsOf(cornersOf(marks.box ?? [0, 0, current.width, current.height]).map(onScreen)));
  }
  for (const { points, radius, erases } of marks.strokes) {
    Object.assign(layer, { lineWidth: 2 * radius * zoom(), globalCompositeOperation: erases ? "destination-out" : "source-over" });
    layer.beginPath();
    [points[0], ...points].forEach((point) => layer.lineTo(...onScreen(point)));
    layer.stroke();
  }
  pen.context.globalAlpha = 0.4;
  pen.context.drawImage(layer.canvas, 0, 0, canvas.clientWidth, canvas.clientHeight);
  pen.context.globalAlpha = 1;
}

function paint() {
  if (marks.strokes) paintMask();
  if (marks.box) pen.lines([cornersOf(marks.box)], "#4da3ff", { closed: true });
  if (marks.grip && kind() === "locator") pen.cross(marks.grip, "#ffd23c");
}

// The box that was dragged, or else one round the paint.
function boxToTeach() {
  const painted = (marks.strokes ?? []).filter((stroke) => !stroke.erases);
  if (marks.box || !painted.length) return marks.box;
  const reach = painted.flatMap(({ points, radius }) => points.flatMap(([x, y]) => [[x - radius, y - radius], [x + radius, y + radius]]));
  const [x, y, width, height] = boundsOf(reach);
  return boxBetween([x - 4, y - 4], [x + width + 4, y + height + 4]);
}

function describeMarks() {
  const box = current && boxToTeach();
  const parts = [box ? `A box of ${box[2]} × ${box[3]} pixels` : "The whole photograph"];
  if (marks.strokes) parts.push("a painted mask");
  if (marks.grip && kind() === "locator") parts.push("a grip point");
  const advice = box || kind() !== "locator" ? "" : " Drag a box if it shows more than the object.";
  $("marks").textContent = current ? `${parts.join(", ")} will be taught.${advice}` : "Open a photograph first.";
  $("teach-it").disabled = !current;
  $("clear-marks").disabled = !Object.keys(marks).length;
}

export async function teach(label, marked) {
  const send = async (file) => ({ method: "POST", body: { image: await api.base64(file), label, kind: kind(), ...marked } });
  const isDone = await change("examples", current.file().then(send), `Learnt “${label}”, and saved the model.`);
  const warning = isDone && model.labels.find((each) => each.label === label)?.warnings[0];
  if (warning) notify(sentence(warning), { isBad: true });
  return isDone;
}

function clearMarks(photograph) {
  keepMarks(photograph, {});
  update();
}

function labelEntry({ label, images, words, warnings }) {
  const figures = images.map((number) => {
    const forget = () => change(`examples/${number}`, { method: "DELETE", query: { revision: model.revision } }, "Removed. Undo brings it back.");
    return element("figure", {}, examplePicture(number), element("figcaption", {}, `Image ${number}`), removeButton(`Remove image ${number}`, forget));
  });
  return element("div", { className: "label" },
    element("h3", {}, swatch(label), label),
    element("p", { className: "quiet" }, sentence(words)),
    ...warnings.map((text) => element("p", { className: "warning" }, sentence(text))),
    element("div", { className: "examples" }, ...figures));
}

export function update() {
  marks = current ? marksOf(current) : {};
  $("kinds").hidden = Boolean(model.kind);
  if ($("labels").revision !== model.revision) {
    $("labels").revision = model.revision;
    $("names").replaceChildren(...model.labels.map(({ label }) => new Option(label)));
    const legend = model.kind === "locator" ? "Green: the edges that are sought. Yellow: the point that is reported." : "";
    const note = element("p", { className: "quiet" }, model.kind ? legend : "Nothing yet. Mark an object, name it, and press Teach.");
    $("labels").replaceChildren(note, ...model.labels.map(labelEntry));
  }
  describeMarks();
  offer([BOX, PAINT, ERASE, ...(kind() === "locator" ? [GRIP] : [])], paint);
}

$("name").value = localStorage.label ?? "";
$("name").oninput = () => (localStorage.label = $("name").value);
$("kinds").onchange = update;
$("clear-marks").onclick = () => clearMarks(current);
$("teach-form").onsubmit = async (event) => {
  event.preventDefault();
  const photograph = current;
  const marked = { box: boxToTeach(), strokes: marks.strokes, grip: kind() === "locator" ? marks.grip : undefined };
  if (await teach($("name").value.trim(), marked)) clearMarks(photograph);
};
