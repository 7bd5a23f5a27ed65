// The model as the server last described it. `events` tells of a new "model" or "photograph".

import * as api from "./api.js";
import { $, complain, element, lazyImage, notify } from "./dom.js";

export const events = new EventTarget();
export let model = { labels: [] };

export const isLocator = () => model.kind === "locator";
export const colourOf = (name) => `rgb(${model.labels.find((each) => each.label === name)?.colour ?? [255, 255, 255]})`;

export function swatch(name) {
  const mark = element("span", { className: "swatch" });
  mark.style.background = colourOf(name);
  return mark;
}

export function examplePicture(number) {
  const picture = (side) => lazyImage(() => api.blob(`examples/${number}`, { query: { side } }), `Image ${number}`);
  const onclick = () => {
    $("enlarged").replaceChildren(picture(800));
    $("enlarged").showModal();
  };
  return Object.assign(picture(320), { onclick });
}

function adopt(state) {
  model = state;
  $("saved").textContent = model.revision ? `Saved in ${model.file}` : `${model.file} will be saved as soon as you teach it`;
  $("undo").disabled = !model.can_undo;
  $("download").disabled = !model.revision;
  events.dispatchEvent(new Event("model"));
}

export async function refresh() {
  const state = await api.json("state");
  if (state.revision !== model.revision) adopt(state);
}

// Sends one change at a time, and says whether it was made. `options` may be a promise.
export async function change(path, options, done) {
  if (document.body.classList.contains("busy")) return false;
  document.body.classList.add("busy");
  const slow = setTimeout(() => notify("Working… The very first time takes up to a minute.", { stays: true }), 700);
  try {
    adopt(await api.json(path, await options));
    notify(done);
    return true;
  } catch (error) {
    complain(error);
    refresh().catch(() => {});
    return false;
  } finally {
    clearTimeout(slow);
    document.body.classList.remove("busy");
  }
}

$("enlarged").onclick = () => $("enlarged").close();
$("undo").onclick = () => change("undo", { method: "POST" }, "Undone.");
$("download").onclick = async () => {
  const href = URL.createObjectURL(await api.blob("model"));
  element("a", { href, download: model.file }).click();
};
