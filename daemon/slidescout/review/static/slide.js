// The slide on the screen: load it, draw it, and send each change to the daemon, one at a time.

import { CONFLICT, NOT_KEPT, NOT_LOGGED_IN, NO_REPLY, ask, fetchPicture } from "./api.js";
import { byId } from "./dom.js";
import { Findings } from "./findings.js";
import { Layers } from "./layers.js";
import { clearToast, hideMessage, showMessage, toast } from "./notices.js";
import { drawPanel, isUndecided } from "./panel.js";
import { carryOver, firstInDoubt, groupOf, keyOf, stepFrom, suspectAt } from "./selection.js";
import { Tools } from "./tools.js";
import { Viewer } from "./viewer.js";
import { asSentence, decisionOf } from "./words.js";

const SLOW_LOAD_MS = 300;
const LOOK_FIRST_MS = 400; // or a double tap would approve the next slide unseen
const ALL_HIDDEN = "The picture is hidden, because the label could not be told from the glass";

export class Slide {
  #operator;
  #listeners;
  #viewer = new Viewer();
  #layers;
  #tools;
  #findings;
  #view = null;
  #picture = null;
  #selected = null;
  #opening = 0; // counts, so that an answer for a slide that has been left is known as such
  #changes = Promise.resolve();
  #canDecide = false;
  #lookTimer;

  // `listeners` has onChange(slide) and onDecided(slide).
  constructor(operator, listeners) {
    this.#operator = operator;
    this.#listeners = listeners;
    this.#layers = new Layers(this.#viewer.map, {
      onTapFocus: (point) => this.#correct({ action: "delete_focus", from_um: point.um }),
      onMoveFocus: (point, toPx) => this.#correct({ action: "move_focus", from_um: point.um, to_px: toPx }),
    });
    this.#tools = new Tools(this.#viewer.map, {
      onCorrect: (correction) => this.#correct(correction),
      onPick: (pixel) => this.#view && this.#select(suspectAt(pixel, this.#view)),
    });
    this.#findings = new Findings({
      onSettle: (action, suspects) => this.#settle(action, suspects),
      onSelect: (suspect) => this.#selectOrZoom(suspect),
      onShow: (pixels) => this.#viewer.zoomTo(pixels),
    });
    byId("undo").onclick = () => this.#change("undo", () => ({}));
    byId("profile").onchange = (event) => this.#setProfile(event.target);
    byId("approve").onclick = () => this.decide("approved");
    byId("skip").onclick = () => this.decide("skipped");
    byId("new-preview").onclick = () => this.decide("new_preview");
    byId("reopen").onclick = () => this.decide("reopened");
  }

  close() {
    this.#opening += 1;
    this.#view = null;
  }

  async open(slideId) {
    this.close();
    const opening = this.#opening;
    const isWanted = () => opening === this.#opening;
    const slow = setTimeout(() => isWanted() && showMessage("loading", "Loading the slide"), SLOW_LOAD_MS);
    try {
      const [view, picture] = await Promise.all([ask(`slides/${slideId}`), loadPicture(slideId)]);
      if (isWanted()) this.#showNew(view, picture);
    } catch (failure) {
      if (isWanted()) this.#showFailure(failure, slideId);
    } finally {
      clearTimeout(slow);
    }
  }

  // `listed` is the queue's word on the slide, which may be of someone else's change.
  catchUp(listed) {
    this.#inTurn(async () => {
      if (listed.id === this.#view.slide.id && listed.revision > this.#view.slide.revision) await this.#reload("");
    });
  }

  stepSelection(steps) {
    if (this.#view) this.#select(stepFrom(this.#selected, steps, this.#view));
  }

  // The selection is read when its turn comes, so keys that are pressed quickly work down the cards.
  settleSelected(action, wholeGroup) {
    this.#change("correct", () => {
      if (!this.#selected || !this.#canEdit()) return null;
      const suspects = wholeGroup ? groupOf(this.#selected, this.#view) : [this.#selected];
      return { corrections: [settling(action, suspects)] };
    });
  }

  decide(outcome) {
    this.#change("decide", () => {
      const isDue = this.#canDecide && isUndecided(this.#view.slide) !== (outcome === "reopened");
      return isDue ? { outcome } : null;
    });
  }

  #settle(action, suspects) {
    [this.#selected] = suspects; // so that the keys go on from here
    this.#correct(settling(action, suspects));
  }

  #correct(correction) {
    this.#change("correct", () => ({ corrections: [correction] }));
  }

  #setProfile(select) {
    const profile = select.value;
    select.blur(); // so that the keys work again
    this.#change("correct", () => ({ profile }));
  }

  #change(op, makeBody) {
    this.#inTurn(async () => {
      const body = makeBody();
      if (!body) return;
      const opening = this.#opening;
      const { id, revision } = this.#view.slide;
      if (!this.#operator.name) await this.#operator.askWho();
      if (!this.#operator.name) return this.#abandon(opening);
      try {
        const view = await ask(`slides/${id}/${op}`, { ...body, revision, by: this.#operator.name });
        this.#listeners.onChange(view.slide);
        if (opening !== this.#opening) return;
        clearToast();
        this.#showChanged(view);
        if (!isUndecided(view.slide)) this.#listeners.onDecided(view.slide);
      } catch (refusal) {
        await this.#refused(refusal, opening);
      }
    });
  }

  // What waits its turn is dropped if the slide is left meanwhile, is changed by someone else, or a change fails.
  #inTurn(work) {
    if (!this.#view) return;
    const opening = this.#opening;
    this.#changes = this.#changes.then(() => opening === this.#opening && work()).catch(reportError);
  }

  async #refused(refusal, opening) {
    if (refusal.status === CONFLICT && opening === this.#opening) return this.#reload("Your change was not made. ");
    const isUnsure = refusal.status === NO_REPLY;
    const advice = isUnsure ? " That may not have been saved: try it again." : "";
    toast(asSentence(refusal.message) + advice, { kind: "problem" });
    this.#abandon(opening);
    if (refusal.status === NOT_LOGGED_IN) location.reload();
  }

  // An approval that waits behind a failed change was meant for a plan with that change.
  #abandon(opening) {
    if (opening !== this.#opening) return;
    this.#opening += 1;
    this.#allowTimeToLook();
    this.#draw(); // puts a dragged point back
  }

  async #reload(preface) {
    const opening = this.#opening;
    const slideId = this.#view.slide.id;
    try {
      const view = await ask(`slides/${slideId}`);
      if (opening !== this.#opening) return;
      this.#opening += 1;
      this.#allowTimeToLook();
      this.#showChanged(view);
      this.#listeners.onChange(view.slide);
      toast(preface + newsOf(view.slide), { kind: preface ? "problem" : "news" });
    } catch (failure) {
      if (opening === this.#opening) this.#showFailure(failure, slideId);
    }
  }

  #showNew(view, picture) {
    if (this.#picture) URL.revokeObjectURL(this.#picture.src);
    this.#view = view;
    this.#picture = picture;
    this.#selected = isUndecided(view.slide) ? firstInDoubt(view) : null;
    hideMessage();
    this.#viewer.show(picture, view);
    this.#tools.choose("move");
    this.#findings.reset();
    this.#allowTimeToLook();
    this.#draw();
  }

  #showChanged(view) {
    const earlier = this.#selected;
    this.#selected = carryOver(earlier, this.#view, view);
    this.#view = view;
    this.#draw();
    if (this.#selected && keyOf(this.#selected) !== keyOf(earlier)) this.#findings.revealSelected();
  }

  #showFailure(failure, slideId) {
    this.close();
    if (failure.status === NOT_KEPT) {
      const action = { text: "Go to the queue", run: () => location.assign("#") };
      showMessage("problem", "This slide is no longer kept", "Slides are kept only for a limited time.", action);
    } else {
      const action = { text: "Try again", run: () => this.open(slideId) };
      showMessage("problem", "This slide could not be loaded", asSentence(failure.message), action);
    }
  }

  #allowTimeToLook() {
    this.#canDecide = false;
    clearTimeout(this.#lookTimer);
    this.#lookTimer = setTimeout(() => {
      this.#canDecide = true;
      if (this.#view) this.#drawPanel();
    }, LOOK_FIRST_MS);
  }

  #canEdit() {
    return isUndecided(this.#view.slide) && this.#view.visible_box !== null;
  }

  #selectOrZoom(suspect) {
    if (suspect === this.#selected) this.#viewer.zoomTo(suspect.rings[0]);
    else this.#select(suspect);
  }

  #select(suspect) {
    this.#selected = suspect;
    this.#drawSelection();
    this.#findings.revealSelected();
    if (suspect) this.#viewer.reveal(suspect.rings[0]);
  }

  #draw() {
    if (!this.#view) return;
    this.#layers.draw(this.#view);
    this.#tools.setAvailable(this.#canEdit(), this.#view.visible_box ? null : ALL_HIDDEN);
    this.#drawPanel();
    this.#drawSelection();
  }

  #drawPanel() {
    drawPanel(this.#view, { canEdit: this.#canEdit(), canDecide: this.#canDecide });
  }

  #drawSelection() {
    const canEdit = this.#canEdit();
    this.#layers.select(this.#selected);
    this.#findings.draw({ view: this.#view, picture: this.#picture, selected: this.#selected, canEdit });
  }
}

function settling(action, suspects) {
  return { action, suspects: suspects.map((suspect) => suspect.record) };
}

function newsOf(slide) {
  if (slide.state === "replaced") return "A newer preview has replaced this one.";
  if (!isUndecided(slide)) return `${decisionOf(slide.decision)}.`;
  return `${slide.changed_by ?? "The scanner"} has just changed this slide.`;
}

async function loadPicture(slideId) {
  const picture = new Image();
  picture.src = URL.createObjectURL(await fetchPicture(slideId));
  await picture.decode();
  return picture;
}
