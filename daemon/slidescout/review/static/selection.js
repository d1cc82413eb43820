// Which suspect the keys act on. The order is that of the cards.

import { suspectsOf } from "./findings.js";
import { boundsOf, toLatLng } from "./viewer.js";

const PICK_REACH_UM = 600;

function inOrder(view) {
  return view.findings.flatMap((finding) => suspectsOf(finding, view));
}

export function firstInDoubt(view) {
  const finding = view.findings.find((one) => one.is_doubt && one.suspects.length);
  return finding ? suspectsOf(finding, view)[0] : null;
}

export function stepFrom(selected, steps, view) {
  const suspects = inOrder(view);
  return suspects[suspects.indexOf(selected) + steps] ?? selected ?? suspects[0] ?? null;
}

export function groupOf(selected, view) {
  const finding = view.findings.find((one) => one.suspects.includes(selected.record.id));
  return suspectsOf(finding, view);
}

// The smallest one there, since a large suspect's box may hold small ones.
export function suspectAt(pixel, view) {
  const reach = PICK_REACH_UM / view.um_per_px;
  const [x, y] = pixel;
  const finger = boundsOf([
    [x - reach, y - reach],
    [x + reach, y + reach],
  ]);
  const near = view.suspects.filter((suspect) => boundsOf(suspect.rings[0]).intersects(finger));
  const under = near.filter((suspect) => boundsOf(suspect.rings[0]).contains(toLatLng(pixel)));
  const candidates = under.length ? under : near;
  return candidates.sort((a, b) => a.record.area_mm2 - b.record.area_mm2)[0] ?? null;
}

// A new plan numbers its suspects anew, so they are known by their outlines.
export function keyOf(suspect) {
  return String(suspect?.rings[0]);
}

// If the selected one has gone, the next of its group takes its place, or else the first that is still in doubt.
export function carryOver(selected, earlierView, view) {
  if (!selected) return firstInDoubt(view);
  const group = groupOf(selected, earlierView);
  const byKey = new Map(view.suspects.map((suspect) => [keyOf(suspect), suspect]));
  const successors = group.slice(group.indexOf(selected)).map((suspect) => byKey.get(keyOf(suspect)));
  return successors.find(Boolean) ?? firstInDoubt(view);
}
