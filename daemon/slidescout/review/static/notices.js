// Tell the operator something: for a moment over the slide, or in the slide's place.

import { byId, element } from "./dom.js";

const TOAST_MS = 6000;
const ICONS = { loading: "slide", empty: "slide", done: "yes", problem: "alert" };

let toastTimer;

export function toast(text, { kind = "news", link } = {}) {
  const box = byId("toast");
  box.replaceChildren(element("span", {}, text));
  if (link) box.append(element("a", { href: link.href }, link.text));
  box.dataset.kind = kind;
  box.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(clearToast, TOAST_MS);
}

export function clearToast() {
  byId("toast").hidden = true;
}

export function showMessage(kind, title, text = "", action = null) {
  byId("message").dataset.kind = kind;
  byId("message-icon").setAttribute("href", `#i-${ICONS[kind]}`);
  byId("message-title").textContent = title;
  byId("message-text").textContent = text;
  const button = byId("message-action");
  button.hidden = !action;
  button.textContent = action?.text;
  button.onclick = action?.run;
  byId("main").dataset.showing = "message";
}

export function hideMessage() {
  byId("main").dataset.showing = "slide";
}
