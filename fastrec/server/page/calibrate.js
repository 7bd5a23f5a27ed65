// The Calibrate tab: from a grid of dots or from clicked points, with the plane drawn to check by eye.

import * as api from "./api.js";
import { $, element, removeButton, sentence } from "./dom.js";
import { change, isLocator, model } from "./model.js";
import { current } from "./photographs.js";
import { offer, pen, redraw } from "./viewer.js";

const points = JSON.parse(localStorage.points ?? "[]"); // each is x and y in pixels, then in millimetres
let plane = null;

const keep = () => (localStorage.points = JSON.stringify(points));

const POINT = {
  name: "Point",
  hint: "Click a point whose place you know. Zoom in with the wheel to hit it exactly.",
  click(point) {
    points.push([...point.map((at) => at.toFixed(1)), "", ""]);
    listPoints();
  },
};

function pointRow(point, number) {
  const names = ["x in pixels", "y in pixels", "x in millimetres", "y in millimetres"];
  const cells = names.map((name, place) => {
    const field = element("input", { type: "number", step: "any", required: true, value: point[place], ariaLabel: `Point ${number + 1}, ${name}` });
    field.oninput = () => {
      point[place] = field.value;
      keep();
      redraw();
    };
    return element("td", {}, field);
  });
  const remove = () => {
    points.splice(number, 1);
    listPoints();
  };
  return element("tr", {}, element("th", {}, number + 1), ...cells, element("td", {}, removeButton(`Remove point ${number + 1}`, remove)));
}

function listPoints() {
  const header = element("tr", {}, ...["", "x, px", "y, px", "x, mm", "y, mm", ""].map((name) => element("th", {}, name)));
  $("points").replaceChildren(...(points.length ? [header, ...points.map(pointRow)] : []));
  $("from-points").disabled = points.length < 2 || !current;
  keep();
  redraw();
}

function paint() {
  if (plane) {
    const [origin, x, y] = plane.axes ?? [];
    pen.clipped(() => pen.lines(plane.lines, "#4da3ffb0", { width: 1, halo: false }));
    for (const [tip, name, colour] of origin ? [[x, "x", "#ff8791"], [y, "y", "#28ff5a"]] : []) {
      pen.lines([[origin, tip]], colour, { width: 3 });
      pen.tag(name, tip, colour);
    }
  }
  points.forEach((point, number) => {
    pen.cross(point.slice(0, 2).map(Number), "#ffd23c");
    pen.tag(number + 1, point.slice(0, 2).map(Number), "#ffd23c");
  });
}

async function showPlane(text) {
  const [photograph, { revision }] = [current, model];
  const found = await api.json("plane", { query: { width: current.width, height: current.height } }).catch((error) => ({ error }));
  if (photograph !== current || revision !== model.revision) return;
  plane = found.error ? null : found;
  $("calibration").textContent = `${text} ${sentence(found.error?.message ?? `the lines are ${plane.pitch} mm apart`)}`;
  redraw();
}

export function update() {
  const lack = !model.kind ? "Teach an object first." : "A model that names objects finds no positions, so it needs no calibration.";
  const text = model.calibration ? sentence(`calibrated: ${model.calibration}`) : "Not calibrated: positions are in pixels.";
  $("calibration").textContent = isLocator() ? text : lack;
  $("calibrating").hidden = !isLocator();
  $("forget-calibration").hidden = !model.calibration;
  $("keep-lens").hidden = !model.is_from_grid;
  $("grid-form").querySelector("button").disabled = !current;
  plane = null;
  offer(isLocator() ? [POINT] : [], paint);
  listPoints();
  if (model.calibration && current) showPlane(text);
}

const calibrate = (body) => change("calibration", body.then((each) => ({ method: "PUT", body: each })), "Calibrated, and saved in the model.");

$("forget-calibration").onclick = () => change("calibration", { method: "DELETE" }, "Removed. Undo brings it back.");
$("grid-form").onsubmit = (event) => {
  event.preventDefault();
  calibrate(current.file().then(api.base64).then((image) => ({ image, pitch: Number($("pitch").value), mirrored: $("mirrored").checked })));
};
$("points-form").onsubmit = (event) => {
  event.preventDefault();
  const [pixels, millimetres] = [0, 2].map((first) => points.map((point) => point.slice(first, first + 2).map(Number)));
  const mirrored = points.length > 2 ? null : $("mirrored").checked; // three points show it themselves
  const align = model.is_from_grid && $("align").checked;
  calibrate(Promise.resolve({ pixels, millimetres, mirrored, align, shape: [current.height, current.width] }));
};
