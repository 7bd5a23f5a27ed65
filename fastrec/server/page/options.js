// The search options that are being tried. They reach the model only when they are saved.

import { $ } from "./dom.js";
import { change, model } from "./model.js";

const USUAL = { min_score: [0.5], max_matches: ["all"], angle_range: [-180, 180], scale_range: [1, 1], max_tilt: [0] };
const form = $("options");
let common = {};
let labels = new Map();
let savedText = "";

export const settings = () => ({ common, labels: Object.fromEntries([...labels].filter(([, own]) => Object.keys(own).length)) });
export const region = () => inScope().region ?? common.region;

const textOf = (value) => JSON.stringify(value, (_, each) => (each?.constructor === Object ? Object.entries(each).sort() : each));
const inScope = () => ($("scope").selectedIndex > 0 ? labels.get($("scope").value) : common);
const fieldsOf = (name) => [...form.querySelectorAll(`[name=${name}]`)];
const inherited = (name) => [(inScope() !== common && common[name]) || USUAL[name]].flat();

function fill() {
  for (const name in USUAL) {
    fieldsOf(name).forEach((field, number) => {
      field.value = [inScope()[name] ?? []].flat()[number] ?? "";
      field.placeholder = inherited(name)[number];
    });
  }
  form.polarity.value = inScope().polarity ?? "";
  showButtons();
}

function showButtons() {
  $("save-options").disabled = $("reset-options").disabled = textOf(settings()) === savedText;
  $("clear-region").hidden = !inScope().region;
}

export function set(name, value) {
  if (value === undefined) delete inScope()[name];
  else inScope()[name] = value;
  showButtons();
  form.dispatchEvent(new Event("edited"));
}

// Takes up the model's options, unless they are as they were: then what is being tried stays.
export function load(isForced = false) {
  const [tried, scope] = [{ common, labels }, $("scope").selectedIndex > 0 && $("scope").value];
  common = structuredClone(model.options);
  labels = new Map(model.labels.map((each) => [each.label, structuredClone(each.options)]));
  const text = textOf(settings());
  if (text === savedText && !isForced) {
    common = tried.common;
    for (const [label, own] of tried.labels) if (labels.has(label)) labels.set(label, own);
  }
  savedText = text;
  $("scope").replaceChildren(new Option("All objects", ""), ...model.labels.map(({ label }) => new Option(label, label, false, label === scope)));
  fill();
}

form.oninput = ({ target: { name, value } }) => {
  if (!name) return fill();
  if (name === "polarity") return set(name, value || undefined);
  const fields = fieldsOf(name);
  const values = fields.map((field, number) => Number(field.value || inherited(name)[number]));
  set(name, fields.every((field) => !field.value) ? undefined : fields.length > 1 ? values : values[0]);
};
form.onsubmit = (event) => event.preventDefault();
$("clear-region").onclick = () => set("region", undefined);
$("save-options").onclick = () => change("options", { method: "PUT", body: settings() }, "The options are saved in the model.");
$("reset-options").onclick = () => {
  load(true);
  form.dispatchEvent(new Event("edited"));
};
