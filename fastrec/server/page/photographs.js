// The strip of photographs. Opened ones, and the marks on them, stay in the browser over a reload.

import * as api from "./api.js";
import { $, complain, element, lazyImage, removeButton } from "./dom.js";
import { events } from "./model.js";

const LARGEST_PREVIEW = 4096;
export const all = [];
export let current = null; // with its `picture`, `width` and `height`
let wanted = null;

const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open("fastrec");
  opening.onupgradeneeded = () => opening.result.createObjectStore("photographs", { autoIncrement: true, keyPath: "id" });
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

async function stored(method, argument) {
  const transaction = (await database).transaction("photographs", "readwrite");
  const asked = transaction.objectStore("photographs")[method](argument);
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(asked.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

// What is drawn on a photograph and not yet taught.
export const marksOf = (photograph) => JSON.parse(localStorage[`marks ${photograph.key}`] ?? "{}");
export const keepMarks = (photograph, marks) => (localStorage[`marks ${photograph.key}`] = JSON.stringify(marks));

const previewOf = async (photograph, side) =>
  api.request("preview", { method: "POST", query: { side }, body: await photograph.file() });

function add(photograph) {
  const thumbnail = lazyImage(async () => (await previewOf(photograph, 320)).blob(), "");
  const onclick = () => show(photograph).catch(complain);
  photograph.button = element("button", { className: "photograph", title: photograph.name, onclick }, thumbnail, photograph.name);
  photograph.badge = element("span", { className: "badge" });
  photograph.item = element("li", {}, photograph.button, photograph.badge);
  if (photograph.id) photograph.item.append(removeButton(`Close ${photograph.name}`, () => close(photograph)));
  $("photographs").append(photograph.item);
  all.push(photograph);
  return photograph;
}

const addStored = ({ id, name, file }) => add({ id, name, key: `opened ${id}`, file: async () => file });

async function close(photograph) {
  await stored("delete", photograph.id);
  delete localStorage[`marks ${photograph.key}`];
  all.splice(all.indexOf(photograph), 1);
  photograph.item.remove();
  if (photograph === current) await show(all[0] ?? null);
}

async function show(photograph) {
  wanted = photograph;
  let shown = {};
  if (photograph) {
    const response = await previewOf(photograph, LARGEST_PREVIEW);
    const [width, height] = response.headers.get("x-size").split(",").map(Number);
    shown = { width, height, picture: await createImageBitmap(await response.blob()) };
  }
  if (wanted !== photograph) return;
  if (current) current.picture.close();
  current = photograph && Object.assign(photograph, shown);
  localStorage.shown = current?.key;
  for (const each of all) each.button.ariaCurrent = each === current;
  $("welcome").hidden = Boolean(current);
  events.dispatchEvent(new Event("photograph"));
}

async function open(files) {
  let first;
  for (const chosen of files) {
    try {
      const entry = { name: chosen.name, file: chosen };
      await previewOf({ file: async () => chosen }, 16);
      entry.file = new Blob([await chosen.arrayBuffer()]); // the file on disk may move
      const added = addStored({ ...entry, id: await stored("add", entry) });
      if (!first) await show((first = added));
    } catch (error) {
      complain(new Error(`could not open ${chosen.name}: ${error.message}`));
    }
  }
  events.dispatchEvent(new Event("opened"));
}

export async function start() {
  for (const [number, name] of (await api.json("photographs")).entries()) {
    add({ name, key: `given ${number} ${name}`, file: () => api.blob(`photographs/${number}`) });
  }
  (await stored("getAll")).forEach(addStored);
  await show(all.find((each) => each.key === localStorage.shown) ?? all[0] ?? null);
}

$("open").onclick = $("open-first").onclick = () => $("files").click();
$("files").onchange = () => open([...$("files").files]).then(() => ($("files").value = ""));
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  open([...event.dataTransfer.files]);
});
