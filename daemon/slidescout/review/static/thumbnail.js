// A close look at one suspect.

import { colourOf, element } from "./dom.js";
import { boundsOf } from "./viewer.js";

const WIDTH_PX = 192; // twice its size on the page
const HEIGHT_PX = 120;
const LEAST_VIEW_UM = 2000; // its height: a speck is judged by what lies round it
const ROOM = 1.3;
const HALO = "#ffffff80"; // so that the outline shows on dark glass too

export function thumbnail(suspect, picture, view) {
  const canvas = element("canvas", { width: WIDTH_PX, height: HEIGHT_PX });
  const context = canvas.getContext("2d");
  context.fillStyle = colourOf("hidden");
  context.fillRect(0, 0, WIDTH_PX, HEIGHT_PX);

  const bounds = boundsOf(suspect.rings[0]);
  const width = bounds.getEast() - bounds.getWest();
  const height = bounds.getNorth() - bounds.getSouth();
  const closest = (HEIGHT_PX * view.um_per_px) / LEAST_VIEW_UM;
  const scale = Math.min(closest, WIDTH_PX / (ROOM * width), HEIGHT_PX / (ROOM * height));
  context.translate(WIDTH_PX / 2, HEIGHT_PX / 2);
  context.scale(scale, scale);
  context.translate(-bounds.getCenter().lng, -bounds.getCenter().lat);
  context.drawImage(picture, ...view.box[0]);

  suspect.rings[0].forEach(([x, y]) => context.lineTo(x, y));
  context.closePath();
  context.lineWidth = 4 / scale;
  context.strokeStyle = HALO;
  context.stroke();
  context.lineWidth = 2 / scale;
  context.strokeStyle = colourOf(suspect.record.decision === "scanned" ? "suspects" : "listed");
  context.stroke();
  return canvas;
}
