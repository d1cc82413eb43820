// The slide's name, its figures, and the controls that depend on its state.

import { byId, element } from "./dom.js";
import { asSentence, decisionOf, durationOf, fullNameOf, stateOf, timeOf } from "./words.js";

const SOURCES = { folder: "the watched folder", socket: "the scanner" };

export function isUndecided(slide) {
  return slide.state === "waiting" || slide.state === "planned";
}

export function drawPanel(view, { canEdit, canDecide }) {
  const { slide, estimate } = view;
  byId("title").textContent = fullNameOf(slide);
  byId("state").textContent = stateOf(slide);
  byId("state").dataset.state = slide.state;
  byId("origin").textContent = `From ${SOURCES[slide.interface]}, ${timeOf(slide.arrived)}`;
  byId("scan-time").textContent = durationOf(estimate.scan_seconds);
  byId("tile-count").textContent = estimate.tiles.toLocaleString();
  byId("focus-count").textContent = estimate.focus_points.toLocaleString();

  byId("undo").disabled = !(canEdit && view.last_step_by);
  drawProfiles(view, canEdit);
  drawDecisions(view, canDecide);
}

function drawProfiles(view, canEdit) {
  const select = byId("profile");
  const names = new Set([...view.profiles, view.profile]);
  select.replaceChildren(...[...names].map((name) => element("option", { value: name }, name)));
  select.value = view.profile;
  select.disabled = !canEdit;
}

function drawDecisions({ slide, estimate, obstacle }, canDecide) {
  byId("undecided").hidden = !isUndecided(slide);
  byId("approve-text").textContent = estimate.tiles || obstacle ? "Approve" : "Approve as empty";
  byId("approve").title = obstacle ? asSentence(obstacle) : "";
  byId("approve").disabled = Boolean(obstacle);
  byId("approve").classList.toggle("primary", slide.verdict !== "bad_preview");
  byId("new-preview").classList.toggle("primary", slide.verdict === "bad_preview");
  for (const button of byId("undecided").children) button.ariaDisabled = !canDecide;

  byId("decided").hidden = isUndecided(slide);
  byId("reopen").hidden = slide.state === "replaced";
  const sentences = slide.decision ? [`${decisionOf(slide.decision)}.`] : [];
  if (slide.state === "replaced") sentences.push("A newer preview has taken this file's name.");
  byId("decision").textContent = sentences.join(" ");
}
