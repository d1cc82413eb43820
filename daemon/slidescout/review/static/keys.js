// The keyboard. index.html lists these for the operator.

import { byId } from "./dom.js";

const TOOLS = { m: "move", escape: "move", w: "draw", e: "erase", f: "focus" };
const BUTTONS = { z: "undo", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "zoom-fit", "?": "help" };
const OUTCOMES = { a: "approved", s: "skipped", n: "new_preview", r: "reopened" };
const SETTLING = { t: "take", d: "dismiss" };
const SUSPECT_STEPS = { arrowleft: -1, arrowright: 1 };
const SLIDE_STEPS = { arrowup: -1, arrowdown: 1 };

export function listenForKeys(slide, stepSlide) {
  document.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    if (key === "enter" && event.repeat) event.preventDefault(); // or it would press a button again and again
    if (key === "escape") byId("search").blur();
    const isShortcut = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
    if (isShortcut || isTyping(event.target)) return;
    const action = actionFor(key, event.shiftKey, slide, stepSlide);
    if (!action) return;
    event.preventDefault();
    // A key that is held down may move on, but never decides.
    if (!event.repeat || key.startsWith("arrow")) action();
  });
}

function isTyping(target) {
  return Boolean(document.querySelector("dialog[open]")) || target.matches("input[type=search], select");
}

function actionFor(key, withShift, slide, stepSlide) {
  if (key in SETTLING) return () => slide.settleSelected(SETTLING[key], withShift);
  if (key in OUTCOMES) return () => slide.decide(OUTCOMES[key]);
  if (key in SUSPECT_STEPS) return () => slide.stepSelection(SUSPECT_STEPS[key]);
  if (key in SLIDE_STEPS) return () => stepSlide(SLIDE_STEPS[key]);
  const control = controlFor(key);
  return control ? () => control.click() : null;
}

function controlFor(key) {
  if (key in TOOLS) return byId("tools").querySelector(`[data-tool=${TOOLS[key]}]`);
  if (key in BUTTONS) return byId(BUTTONS[key]);
  return byId("layers").querySelectorAll("input")[Number(key) - 1];
}
