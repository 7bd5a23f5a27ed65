// Small helpers for the document. Users' text only ever becomes text nodes.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const removeButton = (name, onclick) =>
  element("button", { type: "button", className: "remove", title: name, ariaLabel: name, onclick }, "×");

export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");

let noticeTimer;

export function notify(text, { isBad = false, stays = false } = {}) {
  Object.assign($("notice"), { textContent: text, hidden: !text, className: isBad ? "bad" : "" });
  clearTimeout(noticeTimer);
  if (!stays) noticeTimer = setTimeout(() => notify("", { stays: true }), isBad ? 12000 : 5000);
}

export function complain(error) {
  if (error.name !== "AbortError") notify(sentence(error.message), { isBad: true });
}

const watcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((each) => each.isIntersecting)) {
    watcher.unobserve(target);
    target.dispatchEvent(new Event("seen"));
  }
});

// Calls `work` once the element is scrolled into view.
export function whenSeen(target, work) {
  target.onseen && target.removeEventListener("seen", target.onseen);
  target.addEventListener("seen", (target.onseen = work), { once: true });
  watcher.unobserve(target);
  watcher.observe(target);
}

export function lazyImage(blobOf, alt) {
  const image = element("img", { alt });
  image.onload = () => URL.revokeObjectURL(image.src);
  whenSeen(image, () => blobOf().then((blob) => (image.src = URL.createObjectURL(blob)), () => {}));
  return image;
}
