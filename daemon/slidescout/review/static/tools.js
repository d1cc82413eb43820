// What a click, a tap or a stroke on the preview does.

import { byId } from "./dom.js";
import { checkbox, style } from "./layers.js";
import { toPixel } from "./viewer.js";

const HINTS = {
  draw: "Draw a loop round tissue that should be scanned",
  erase: "Draw a loop round what should not be scanned",
  focus: "Tap the tissue to add a point. Drag a point to move it, or tap it to delete it",
};
const STROKES = {
  draw: { action: "add", layer: "tissue" },
  erase: { action: "exclude", layer: "excluded" },
};
const LEAST_STEP_PX = 3; // on the screen
const LEAST_LOOP_STEPS = 4;

export class Tools {
  #map;
  #handlers;
  #tool = "move";
  #standingHint = null;
  #stroke = null;

  // `handlers` has onCorrect(correction) and onPick(pixel).
  constructor(map, handlers) {
    this.#map = map;
    this.#handlers = handlers;
    for (const button of byId("tools").children) button.onclick = () => this.choose(button.dataset.tool);
    map.on("click", (event) => this.#click(toPixel(event.latlng)));
    const surface = map.getContainer();
    surface.addEventListener("pointerdown", (event) => this.#begin(event));
    surface.addEventListener("pointermove", (event) => this.#extend(event));
    surface.addEventListener("pointerup", () => this.#finish());
    surface.addEventListener("pointercancel", () => this.#drop());
    this.choose("move");
  }

  choose(tool) {
    this.#drop();
    this.#tool = tool;
    this.#map.getContainer().dataset.tool = tool;
    for (const button of byId("tools").children) button.ariaPressed = button.dataset.tool === tool;
    if (tool in STROKES) this.#map.dragging.disable();
    else this.#map.dragging.enable();
    if (tool === "focus" && !checkbox("focus").checked) checkbox("focus").click();
    this.#showHint();
  }

  // The hint is shown while the tool has none of its own.
  setAvailable(canEdit, hint) {
    this.#standingHint = hint;
    for (const button of byId("tools").children) button.disabled = !canEdit && button.dataset.tool !== "move";
    if (canEdit) this.#showHint();
    else this.choose("move");
  }

  #showHint() {
    const hint = HINTS[this.#tool] ?? this.#standingHint;
    byId("hint").hidden = !hint;
    byId("hint").textContent = hint;
    byId("hint").classList.toggle("standing", hint === this.#standingHint);
  }

  #click(pixel) {
    if (this.#tool === "focus") this.#handlers.onCorrect({ action: "add_focus", to_px: pixel });
    if (this.#tool === "move") this.#handlers.onPick(pixel);
  }

  #begin(event) {
    this.#drop(); // a second finger means a pinch
    if (!(this.#tool in STROKES) || !event.isPrimary || event.button !== 0) return;
    this.#map.getContainer().setPointerCapture(event.pointerId);
    const look = style(STROKES[this.#tool].layer, { weight: 2.5, fill: true, fillOpacity: 0.15 });
    this.#stroke = L.polygon([this.#map.mouseEventToLatLng(event)], look).addTo(this.#map);
  }

  #extend(event) {
    if (!this.#stroke) return;
    const [loop] = this.#stroke.getLatLngs();
    const last = this.#map.latLngToContainerPoint(loop.at(-1));
    if (last.distanceTo(this.#map.mouseEventToContainerPoint(event)) < LEAST_STEP_PX) return;
    this.#stroke.addLatLng(this.#map.mouseEventToLatLng(event));
  }

  #finish() {
    if (!this.#stroke) return;
    const [loop] = this.#stroke.getLatLngs();
    this.#drop();
    if (loop.length < LEAST_LOOP_STEPS) return;
    this.#handlers.onCorrect({ action: STROKES[this.#tool].action, outline_px: loop.map(toPixel) });
  }

  #drop() {
    this.#stroke?.remove();
    this.#stroke = null;
  }
}
