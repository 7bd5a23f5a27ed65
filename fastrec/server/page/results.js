// Answers as rows, and as drawings on the photograph.

import { element, sentence } from "./dom.js";
import { colourOf, examplePicture, model, swatch } from "./model.js";
import { boundsOf, onScreen, pen, zoomTo } from "./viewer.js";

const OPTION_NAMES = { min_score: "the least score", max_matches: "the most matches", angle_range: "the angle range", scale_range: "the size range", max_tilt: "the most tilt" };
const inPlainWords = (reason) => reason.replace(/\w+_\w+/g, (name) => OPTION_NAMES[name] ?? name);
const row = (tag, cells, properties) => element("tr", properties, ...cells.map((cell) => element(tag, {}, ...[cell].flat())));
const overlap = (a, b) => a[0] < b[0] + b[2] && b[0] < a[0] + a[2] && a[1] < b[1] + b[3] && b[1] < a[1] + a[3];

export function matchTable(matches) {
  const [prefix, unit, digits] = model.calibration ? ["world_", "mm", 2] : ["", "px", 1];
  const rows = matches.map((match) => {
    const pose = ["x", "y", "angle"].map((name) => match[prefix + name]?.toFixed(name === "angle" ? 1 : digits).replace(/^-(?=[0.]+$)/, "") ?? "–");
    return row("td", [[swatch(match.label), match.label], ...pose, match.score.toFixed(2)], { onclick: () => zoomTo(match.corners) });
  });
  return element("table", {}, row("th", ["Object", `x, ${unit}`, `y, ${unit}`, "Angle", "Score"]), ...rows);
}

export const missList = (misses) => [
  element("h2", {}, "Near misses"),
  ...misses.map((miss, number) =>
    element("p", { className: "miss", onclick: () => zoomTo(miss.corners) }, element("b", {}, `${number + 1}. ${miss.label}: `), sentence(inPlainWords(miss.reason)))),
];

export function nearestExamples(nearest) {
  const figures = nearest.map(([number, score]) => {
    const { label } = model.labels.find((each) => each.images.includes(number));
    return element("figure", {}, examplePicture(number), element("figcaption", {}, swatch(label), `${label}, ${score.toFixed(2)}`));
  });
  return [element("h2", {}, "Most like"), element("div", { className: "examples" }, ...figures)];
}

function drawOne(match, colour, dash) {
  for (const [agrees, hue] of [[true, "#28ff5a"], [false, "#ff2846"]]) {
    pen.lines(match.edges.filter((_, number) => match.agree[number] === agrees), hue, { halo: false });
  }
  pen.lines([match.corners], colour, { closed: true, dash, width: 1.5 });
  const [[left, top], [right, across]] = match.corners;
  pen.lines([[[match.x, match.y], [match.x + (right - left) / 4, match.y + (across - top) / 4]]], colour, { width: 1.5 });
  pen.cross([match.x, match.y], colour);
}

// A tag is left out where it would hide another object or tag.
export function draw(matches, misses) {
  const all = [
    ...matches.map((match) => [match, colourOf(match.label), [], `${match.label} ${match.score.toFixed(2)}`]),
    ...misses.map((miss, number) => [miss, "#fff", [6, 5], `miss ${number + 1}`]),
  ];
  all.forEach(([match, colour, dash]) => drawOne(match, colour, dash));
  const taken = all.map(([match]) => boundsOf(match.corners.map(onScreen)));
  all.forEach(([match, colour, , text], own) => {
    const [x, y, width] = boundsOf(match.corners);
    pen.tag(text, [x + width / 2, y], colour, (box) => !taken.some((other, number) => number !== own && overlap(box, other)) && taken.push(box));
  });
}
