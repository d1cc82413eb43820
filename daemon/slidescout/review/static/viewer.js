// The preview, with zoom and pan. Leaflet's y, x positions are the preview's own pixels.

import { byId } from "./dom.js";

const PIXELS = L.extend({}, L.CRS.Simple, { transformation: new L.Transformation(1, 0, 1, 0) });
const CLOSEST_ZOOM = 3; // eight screen pixels to one of the preview's
const MARGIN_PX = 14;
const BAR_LENGTHS_MM = [20, 10, 5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.01];
const LONGEST_BAR_PX = 120;

export function toLatLng([x, y]) {
  return L.latLng(y, x);
}

export function toPixel(latLng) {
  return [latLng.lng, latLng.lat];
}

export function boundsOf(pixels) {
  return L.latLngBounds(pixels.map(toLatLng));
}

export class Viewer {
  map = L.map("map", {
    crs: PIXELS,
    preferCanvas: true,
    zoomSnap: 0,
    minZoom: -8,
    maxZoom: CLOSEST_ZOOM,
    zoomAnimation: false,
    zoomControl: false,
    attributionControl: false,
    doubleClickZoom: false,
    boxZoom: false,
    keyboard: false,
  }).setView([0, 0], 0);
  #overlay = null;
  #wholeSlide = null;
  #umPerPx = 1;

  constructor() {
    this.map.createPane("picture").style.zIndex = 1;
    this.map.on("zoom", () => this.#drawScale());
    this.map.on("resize", () => this.fit());
    byId("zoom-in").onclick = () => this.map.zoomIn();
    byId("zoom-out").onclick = () => this.map.zoomOut();
    byId("zoom-fit").onclick = () => this.fit();
  }

  show(picture, view) {
    this.#overlay?.remove();
    this.#overlay = L.imageOverlay(picture, boundsOf(view.box), { pane: "picture" }).addTo(this.map);
    this.#wholeSlide = boundsOf(view.visible_box ?? view.box);
    this.#umPerPx = view.um_per_px;
    this.fit();
  }

  fit() {
    if (!this.#wholeSlide) return;
    this.map.options.minZoom = -Infinity;
    this.map.fitBounds(this.#wholeSlide, { padding: [MARGIN_PX, MARGIN_PX], animate: false });
    this.map.options.minZoom = this.map.getZoom() - 1;
    this.#drawScale();
  }

  // Pans only if it is out of view.
  reveal(pixels) {
    const middle = boundsOf(pixels).getCenter();
    if (!this.map.getBounds().contains(middle)) this.map.panTo(middle, { animate: false });
  }

  zoomTo(pixels) {
    this.map.fitBounds(boundsOf(pixels).pad(1), { maxZoom: 1, animate: false });
  }

  #drawScale() {
    const screenPxPerMm = (2 ** this.map.getZoom() * 1000) / this.#umPerPx;
    const lengthMm = BAR_LENGTHS_MM.find((mm) => mm * screenPxPerMm <= LONGEST_BAR_PX) ?? BAR_LENGTHS_MM.at(-1);
    byId("scale").style.width = `${lengthMm * screenPxPerMm}px`;
    byId("scale").textContent = `${lengthMm} mm`;
  }
}
