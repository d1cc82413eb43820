// Draw a plan over its preview.

import { byId, colourOf } from "./dom.js";
import { boundsOf, toLatLng, toPixel } from "./viewer.js";

const FINGER_PX = 32;
const LEAST_RING_PX = 17;
const RING_GAP_PX = 6;
const DASHES = "4 4";
const LOWEST_FIRST = ["tiles", "blanks", "tissue", "suspects", "focus"];

export class Layers {
  #map;
  #groups = Object.fromEntries(LOWEST_FIRST.map((name) => [name, L.layerGroup()]));
  #selection = L.layerGroup();
  #selected = null;
  #handlers;

  // `handlers` has onMoveFocus(point, toPx) and onTapFocus(point).
  constructor(map, handlers) {
    this.#map = map;
    this.#handlers = handlers;
    map.on("zoomend", () => this.select(this.#selected));
    byId("layers").onchange = () => this.#showChecked();
    this.#showChecked();
  }

  draw(view) {
    const { tiles, blanks, tissue, suspects, focus } = this.#groups;
    Object.values(this.#groups).forEach((group) => group.clearLayers());
    tiles.addLayer(shape(fields(view.tiles, view), "tiles", { weight: 1, opacity: 0.45 }));
    blanks.addLayer(shape(fields(view.blank_fields, view), "blanks", { weight: 2 }));
    tissue.addLayer(shape(view.tissue, "tissue", { weight: 2 }));
    tissue.addLayer(shape(view.excluded, "excluded", { weight: 1, opacity: 0.5, fill: true, fillOpacity: 0.1 }));
    suspects.addLayer(shape(ringsOf(view, "scanned"), "suspects", { weight: 1.5 }));
    suspects.addLayer(shape(ringsOf(view, "listed"), "listed", { weight: 1, dashArray: DASHES }));
    for (const box of view.findings.flatMap((finding) => finding.boxes)) {
      suspects.addLayer(L.rectangle(boundsOf(box), style("excluded", { weight: 2, dashArray: DASHES })));
    }
    view.focus_points.forEach((point) => focus.addLayer(this.#focusMarker(point)));
  }

  // A ring leads the eye to it, and leaves it uncovered.
  select(suspect) {
    this.#selected = suspect;
    this.#selection.clearLayers();
    if (!suspect) return;
    const area = boundsOf(suspect.rings[0]);
    const corner = this.#map.project(area.getNorthEast());
    const reachPx = corner.distanceTo(this.#map.project(area.getCenter()));
    const radius = Math.max(LEAST_RING_PX, reachPx + RING_GAP_PX);
    this.#selection.addLayer(L.circleMarker(area.getCenter(), style("paper", { weight: 6, radius })));
    this.#selection.addLayer(L.circleMarker(area.getCenter(), style("selected", { weight: 3, radius })));
  }

  #showChecked() {
    for (const name of LOWEST_FIRST) {
      this.#groups[name].remove();
      if (checkbox(name).checked) this.#groups[name].addTo(this.#map);
    }
    this.#selection.remove();
    if (checkbox("suspects").checked) this.#selection.addTo(this.#map);
  }

  #focusMarker(point) {
    const icon = L.divIcon({ className: "focus-point", iconSize: [FINGER_PX, FINGER_PX] });
    const marker = L.marker(toLatLng(point.px), { icon, draggable: true, keyboard: false });
    marker.on("click", () => this.#handlers.onTapFocus(point));
    marker.on("dragend", () => this.#handlers.onMoveFocus(point, toPixel(marker.getLatLng())));
    return marker;
  }
}

export function checkbox(layer) {
  return byId("layers").querySelector(`[name=${layer}]`);
}

export function style(layer, options) {
  return { color: colourOf(layer), fill: false, interactive: false, smoothFactor: 0, ...options };
}

function shape(rings, layer, options) {
  const latLngs = rings.map((ring) => ring.map(toLatLng));
  return L.polygon(latLngs, style(layer, options));
}

function ringsOf(view, decision) {
  return view.suspects.filter((suspect) => suspect.record.decision === decision).flatMap((suspect) => suspect.rings);
}

function fields(centres, view) {
  const [[acrossX, acrossY], [downX, downY]] = view.field_sides;
  const corners = [
    [-0.5, -0.5],
    [0.5, -0.5],
    [0.5, 0.5],
    [-0.5, 0.5],
  ];
  const offsets = corners.map(([across, down]) => [across * acrossX + down * downX, across * acrossY + down * downY]);
  return centres.map(([x, y]) => offsets.map(([dx, dy]) => [x + dx, y + dy]));
}
