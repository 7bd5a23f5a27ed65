// The large picture, with zoom. Points are [x, y] in the photograph's pixels, as fastrec counts them.

import { $, element } from "./dom.js";
import { events } from "./model.js";
import { current } from "./photographs.js";

const canvas = $("viewer");
const context = canvas.getContext("2d");
export const MOVE = { name: "Move", hint: "Drag to move the picture, and turn the wheel to zoom." };
let view = { zoom: 1, x: 0, y: 0, isFitted: true };
let painter = () => {};
let tool = MOVE;
let clicked = null;
let gesture = null;
let shownSize = "";

export const onScreen = ([x, y]) => [(x + 0.5) * view.zoom + view.x, (y + 0.5) * view.zoom + view.y];
export const zoom = () => view.zoom;
const pointOf = (event) => [(event.offsetX - view.x) / view.zoom - 0.5, (event.offsetY - view.y) / view.zoom - 0.5];

// The whole pixels between two points, as [x, y, width, height] within the photograph.
export function boxBetween(from, to) {
  const [[left, right], [top, bottom]] = [current.width, current.height].map((side, axis) =>
    [from[axis], to[axis]].map((at) => Math.min(Math.max(Math.round(at), 0), side - 1)).sort((a, b) => a - b));
  return [left, top, right - left + 1, bottom - top + 1];
}

export const cornersOf = ([x, y, width, height]) =>
  [[0, 0], [width, 0], [width, height], [0, height]].map(([right, down]) => [x + right - 0.5, y + down - 0.5]);

export const pen = {
  context,
  lines(paths, colour, { width = 2, dash = [], closed = false, halo = true } = {}) {
    context.beginPath();
    for (const path of paths) {
      path.forEach((point, number) => context[number ? "lineTo" : "moveTo"](...onScreen(point)));
      if (closed) context.closePath();
    }
    context.setLineDash(dash);
    for (const [strokeStyle, lineWidth] of [...(halo ? [["#0009", width + 2]] : []), [colour, width]]) {
      Object.assign(context, { strokeStyle, lineWidth }).stroke();
    }
  },
  clipped(paint) {
    context.save();
    context.clip(new Path2D(`M${view.x} ${view.y}h${current.width * view.zoom}v${current.height * view.zoom}H${view.x}z`));
    paint();
    context.restore();
  },
  cross([x, y], colour) {
    const arm = 8 / view.zoom;
    pen.lines([[[x - arm, y], [x + arm, y]], [[x, y - arm], [x, y + arm]]], colour);
  },
  // A tag with the middle of its lower edge just above a point, unless `isFree` objects.
  tag(text, point, colour, isFree = () => true) {
    const [x, y] = onScreen(point);
    const width = context.measureText(text).width + 8;
    const box = [x - width / 2, y - 20, width, 17];
    if (!isFree(box)) return;
    Object.assign(context, { fillStyle: colour }).fillRect(...box);
    Object.assign(context, { fillStyle: "#06121f" }).fillText(text, box[0] + 4, box[1] + 13);
  },
};

export function redraw() {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  if (!current) return;
  context.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(context, { imageSmoothingEnabled: view.zoom < 3, lineJoin: "round", font: "600 12px system-ui" });
  context.drawImage(current.picture, view.x, view.y, current.width * view.zoom, current.height * view.zoom);
  painter();
  if (gesture?.box) pen.lines([cornersOf(gesture.box)], "#4da3ff", { closed: true });
}

function lookAt([x, y, width, height], isFitted) {
  const fit = Math.min(canvas.clientWidth / width, canvas.clientHeight / height) * 0.96;
  const corner = { x: canvas.clientWidth / 2 - (x + width / 2) * fit, y: canvas.clientHeight / 2 - (y + height / 2) * fit };
  view = { zoom: fit, ...corner, isFitted };
  redraw();
}

const fit = () => (current ? lookAt([0, 0, current.width, current.height], true) : redraw());

export function boundsOf(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs) - Math.min(...xs), Math.max(...ys) - Math.min(...ys)];
}

export function zoomTo(points) {
  const [x, y, width, height] = boundsOf(points);
  lookAt([x - width / 2, y - height / 2, 2 * width, 2 * height], false);
}

function zoomBy(wanted, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
  const factor = Math.min(Math.max(wanted * view.zoom, 0.01), 64) / view.zoom;
  view = { zoom: view.zoom * factor, x: x - (x - view.x) * factor, y: y - (y - view.y) * factor };
  redraw();
}

// A tool has a `name` and a `hint`, and takes a dragged `box`, a `click`, or a `sweep` of points.
// The first is the usual one; another stays chosen until the tab, and so the painter, changes.
export function offer(tools, paint) {
  const offered = tools.includes(MOVE) ? tools : [...tools, MOVE];
  const choose = (chosen) => {
    tool = chosen;
    offered.forEach((each, number) => (buttons[number].ariaChecked = each === chosen));
    canvas.style.cursor = chosen === MOVE ? "grab" : "crosshair";
    $("hint").textContent = chosen.hint;
    $("brush-size").hidden = !chosen.sweep;
  };
  const buttons = offered.map((each) => element("button", { role: "radio", onclick: () => choose((clicked = each)) }, each.name));
  $("tools").replaceChildren(...buttons);
  choose(paint === painter && offered.includes(clicked) ? clicked : offered[0]);
  if (paint !== painter) clicked = null;
  painter = paint;
  redraw();
}

canvas.onpointerdown = (event) => {
  if (!current) return;
  canvas.setPointerCapture(event.pointerId);
  gesture = { start: pointOf(event), tool: event.button ? MOVE : tool };
  gesture.tool.click?.(gesture.start);
  gesture.extend = gesture.tool.sweep?.(gesture.start);
  redraw();
};
canvas.onpointermove = (event) => {
  const point = pointOf(event);
  $("position").textContent = current ? `x ${point[0].toFixed(0)}, y ${point[1].toFixed(0)}` : "";
  if (!gesture) return;
  if (gesture.tool === MOVE) {
    const [x, y] = onScreen(gesture.start);
    view = { zoom: view.zoom, x: view.x + event.offsetX - x, y: view.y + event.offsetY - y };
  }
  if (gesture.tool.box) gesture.box = boxBetween(gesture.start, point);
  gesture.extend?.(point);
  redraw();
};
canvas.onpointerup = () => {
  const { box, tool: used } = gesture ?? {};
  gesture = null;
  if (box && Math.min(box[2], box[3]) * view.zoom > 6) used.box(box);
  redraw();
};
canvas.onpointercancel = () => (gesture = null);
canvas.oncontextmenu = (event) => event.preventDefault();
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoomBy(1.2 ** -Math.sign(event.deltaY), event.offsetX, event.offsetY);
});
$("zoom-in").onclick = () => zoomBy(1.5);
$("zoom-out").onclick = () => zoomBy(1 / 1.5);
$("fit").onclick = fit;
new ResizeObserver(() => (view.isFitted ? fit() : redraw())).observe(canvas);
events.addEventListener("photograph", () => {
  const size = `${current?.width}x${current?.height}`; // frames of one camera keep the zoom
  if (size !== shownSize) fit();
  shownSize = size;
});
