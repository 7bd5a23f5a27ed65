// The three tabs, each of which has an `update`, and the start.

import * as calibrate from "./calibrate.js";
import { $, complain } from "./dom.js";
import { events, refresh } from "./model.js";
import * as photographs from "./photographs.js";
import * as teach from "./teach.js";
import * as trying from "./try.js";

const TABS = { teach, try: trying, calibrate };
let active = "teach";

function show(name) {
  active = sessionStorage.tab = name;
  trying.leave();
  for (const tab of document.querySelectorAll("[role=tab]")) {
    tab.ariaSelected = tab.dataset.tab === name;
    $(tab.dataset.tab).hidden = tab.dataset.tab !== name;
  }
  TABS[name].update();
}

for (const tab of document.querySelectorAll("[role=tab]")) tab.onclick = () => show(tab.dataset.tab);
for (const name of ["model", "photograph", "opened"]) events.addEventListener(name, () => TABS[active].update());
addEventListener("focus", () => refresh().catch(() => {})); // the shell may have changed the model
addEventListener("unhandledrejection", (event) => complain(event.reason));

show(sessionStorage.tab ?? active);
refresh().then(photographs.start).catch(complain);
