// The Try tab: the model's answers for the photographs, at once as anything changes.

import * as api from "./api.js";
import { $, element, sentence, whenSeen } from "./dom.js";
import { isLocator, model } from "./model.js";
import * as options from "./options.js";
import { all, current } from "./photographs.js";
import { draw, matchTable, missList, nearestExamples } from "./results.js";
import { teach } from "./teach.js";
import { MOVE, cornersOf, offer, pen, redraw } from "./viewer.js";

let shown = { matches: [], misses: [] };
let asking = new AbortController();

const ADD = { name: "Add a missed part", hint: "Drag a box round a part that was missed. Green edges were found, and red ones not.", box: (box) => teach($("missed-label").value, { box }) };
const REGION = { name: "Region", hint: "Drag a box in which the parts' positions must lie.", box: (box) => options.set("region", box) };

async function answerFor(photograph, signal, misses = false) {
  const query = isLocator() ? { settings: JSON.stringify(options.settings()), misses } : {};
  return api.json(isLocator() ? "matches" : "identity", { method: "POST", query, signal, body: await photograph.file() });
}

function showBadge({ badge }, answer) {
  badge.textContent = answer.matches ? answer.matches.length : answer.known ? answer.label : "?";
  badge.classList.toggle("none", !(answer.matches?.length || answer.known));
}

async function showMatches({ matches, milliseconds }, signal) {
  $("outcome").textContent = `${matches.length || "Nothing"} found in ${milliseconds.toFixed(1)} ms`;
  $("results").replaceChildren(...(matches.length ? [matchTable(matches)] : []));
  shown = { matches, misses: [] };
  redraw();
  shown.misses = (await answerFor(current, signal, true)).matches;
  $("misses").replaceChildren(...(shown.misses.length ? missList(shown.misses) : []));
  redraw();
}

function showIdentity({ label, known, score, probability, milliseconds, nearest }) {
  $("outcome").textContent = known ? label : `Not known; most like “${label}”`;
  const figures = `Score ${score.toFixed(2)}, probability ${(100 * probability).toFixed(0)} %, in ${milliseconds.toFixed(1)} ms.`;
  const advice = known ? "" : " If it is that object, teach this photograph too.";
  $("results").replaceChildren(element("p", { className: "quiet" }, figures + advice), ...nearestExamples(nearest));
}

async function ask() {
  leave();
  const { signal } = (asking = new AbortController());
  $("misses").replaceChildren();
  $("try").ariaBusy = true;
  try {
    if (!model.kind) throw new Error("teach an object first");
    if (!current) throw new Error("open a photograph to try the model on");
    const answer = await answerFor(current, signal);
    showBadge(current, answer);
    await (isLocator() ? showMatches(answer, signal) : showIdentity(answer));
    for (const other of all.filter((each) => each !== current)) {
      whenSeen(other.item, () => answerFor(other, signal).then((each) => showBadge(other, each), () => {}));
    }
  } catch (error) {
    if (signal.aborted) return;
    $("outcome").textContent = sentence(error.message);
    $("results").replaceChildren();
    shown = { matches: [], misses: [] };
    redraw();
  }
  $("try").ariaBusy = false;
}

function paint() {
  if (isLocator() && options.region()) pen.lines([cornersOf(options.region())], "#ffd23c", { closed: true, dash: [10, 6] });
  draw(shown.matches, shown.misses);
}

export function leave() {
  asking.abort();
  for (const { badge } of all) badge.textContent = "";
}

export function update() {
  $("locating").hidden = !isLocator();
  if (isLocator()) options.load();
  const chosen = $("missed-label").value;
  $("missed-label").replaceChildren(...model.labels.map(({ label }) => new Option(label, label, false, label === chosen)));
  shown = { matches: [], misses: [] };
  offer(isLocator() ? [MOVE, ADD, REGION] : [], paint);
  ask();
}

$("options").addEventListener("edited", ask);
$("scope").addEventListener("change", redraw);
