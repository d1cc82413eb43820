// The reasons in plain words, each with a card for every suspect that it points at.

import { byId, element, icon } from "./dom.js";
import { thumbnail } from "./thumbnail.js";
import { looksOf } from "./words.js";

const CARDS_IN_A_ROW = 3;
const MORE_CARDS = 24;
const SETTLED = { title: "Nothing is in doubt", advice: "Check the outlines on the preview.", suspects: [], boxes: [] };

export class Findings {
  #handlers;
  #shown = null;
  #cardLimits = new Map();

  // `handlers` has onSettle(action, suspects), onSelect(suspect) and onShow(pixels).
  constructor(handlers) {
    this.#handlers = handlers;
  }

  reset() {
    this.#cardLimits.clear();
    byId("findings").scrollTop = 0;
  }

  // `shown` has the view, the picture, the selected suspect, and whether the slide can be edited.
  draw(shown) {
    this.#shown = shown;
    const { findings } = shown.view;
    const all = findings.some((finding) => finding.is_doubt) ? findings : [SETTLED, ...findings];
    byId("findings").replaceChildren(...all.map((finding) => this.#section(finding)));
  }

  revealSelected() {
    byId("findings").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }

  #section(finding) {
    const heading = element("h2", {}, finding.title);
    if (finding.is_doubt || finding === SETTLED) heading.prepend(icon(finding.is_doubt ? "alert" : "yes"));
    const className = finding.is_doubt ? "finding doubt" : "finding";
    const section = element("section", { className }, heading, element("p", {}, finding.advice));
    section.dataset.code = finding.code ?? "settled";
    if (finding.boxes.length) {
      const show = element("button", { onclick: () => this.#handlers.onShow(finding.boxes.flat()) }, "Show where");
      section.append(element("div", { className: "all" }, show));
    }
    const suspects = suspectsOf(finding, this.#shown.view);
    if (suspects.length > 1 && this.#shown.canEdit) section.append(this.#forAll(suspects));
    if (suspects.length) section.append(...this.#cards(finding, suspects));
    return section;
  }

  #forAll(suspects) {
    const take = this.#settler("take", suspects, `Take all ${suspects.length}`);
    const dismiss = this.#settler("dismiss", suspects, `Dismiss all ${suspects.length}`);
    return element("div", { className: "all" }, take, dismiss);
  }

  #cards(finding, suspects) {
    const selectedCount = CARDS_IN_A_ROW * Math.ceil((suspects.indexOf(this.#shown.selected) + 1) / CARDS_IN_A_ROW);
    const limit = Math.max(this.#cardLimits.get(finding.code) ?? this.#usualCardCount(), selectedCount);
    const cards = suspects.slice(0, limit).map((suspect) => this.#card(suspect));
    const grid = element("div", { className: "cards" }, ...cards);
    if (suspects.length <= limit) return [grid];
    const showMore = () => {
      this.#cardLimits.set(finding.code, limit + MORE_CARDS);
      this.draw(this.#shown);
    };
    const text = `Show more (${suspects.length - limit})`;
    const more = element("button", { className: "plain", onclick: showMore }, text);
    return [grid, element("div", { className: "all" }, more)];
  }

  // With several doubts, each gets one row, so that none is pushed out of sight.
  #usualCardCount() {
    const doubts = this.#shown.view.findings.filter((finding) => finding.is_doubt && finding.suspects.length);
    return CARDS_IN_A_ROW * (doubts.length > 1 ? 1 : 3);
  }

  #card(suspect) {
    const { picture, view, selected, canEdit } = this.#shown;
    suspect.thumbnail ??= thumbnail(suspect, picture, view);
    const onclick = () => this.#handlers.onSelect(suspect);
    const look = element("button", { className: "look", onclick }, suspect.thumbnail, looksOf(suspect.record));
    const card = element("div", { className: "card", ariaCurrent: suspect === selected }, look);
    if (!canEdit) return card;
    const take = this.#settler("take", [suspect], icon("yes"));
    const dismiss = this.#settler("dismiss", [suspect], icon("no"));
    take.title = "Take: it is tissue (T)";
    dismiss.title = "Dismiss: it is not tissue (D)";
    card.append(take, dismiss);
    return card;
  }

  #settler(action, suspects, content) {
    return element("button", { className: action, onclick: () => this.#handlers.onSettle(action, suspects) }, content);
  }
}

export function suspectsOf(finding, view) {
  const byNumber = new Map(view.suspects.map((suspect) => [suspect.record.id, suspect]));
  return finding.suspects.map((number) => byNumber.get(number));
}
