// The list of slides at the left. It draws a screenful at a time, however many are kept.

import { byId, element } from "./dom.js";
import { fullNameOf, nameOf, stateOf, timeOf } from "./words.js";

const ROWS_AT_A_TIME = 100;

export class QueueList {
  #queue;
  #reasonTitles;
  #tab = "waiting";
  #rowLimit = ROWS_AT_A_TIME;
  #currentId = null;

  constructor(queue, reasonTitles) {
    this.#queue = queue;
    this.#reasonTitles = reasonTitles;
    byId("tab-waiting").onclick = () => this.#showTab("waiting");
    byId("tab-all").onclick = () => this.#showTab("all");
    byId("search").oninput = () => this.#showTab(byId("search").value ? "all" : this.#tab);
    byId("more-slides").onclick = () => {
      this.#rowLimit += ROWS_AT_A_TIME;
      this.draw();
    };
  }

  setCurrent(slideId) {
    this.#currentId = slideId;
    this.draw();
    byId("slides").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }

  // The slide so many rows from the current one, if there is one.
  neighbour(rows) {
    const listed = this.#listed();
    const index = listed.findIndex((slide) => slide.id === this.#currentId);
    return index < 0 ? listed[0] : listed[index + rows];
  }

  draw() {
    const listed = this.#listed();
    const currentRow = listed.findIndex((slide) => slide.id === this.#currentId);
    const shown = listed.slice(0, Math.max(this.#rowLimit, currentRow + 1));
    this.#setRows(shown);
    byId("more-slides").hidden = shown.length === listed.length;
    byId("no-slides").hidden = listed.length > 0;
    byId("no-slides").textContent = this.#whyEmpty();

    const waitingCount = this.#queue.waiting().length;
    byId("count-waiting").textContent = waitingCount.toLocaleString();
    byId("count-all").textContent = this.#queue.size.toLocaleString();
    document.title = `${waitingCount ? `(${waitingCount}) ` : ""}SlideScout review`;
  }

  #showTab(tab) {
    this.#tab = tab;
    this.#rowLimit = ROWS_AT_A_TIME;
    byId("tab-waiting").ariaPressed = tab === "waiting";
    byId("tab-all").ariaPressed = tab === "all";
    this.draw();
  }

  #listed() {
    const waiting = this.#queue.waiting();
    const others = this.#tab === "all" ? this.#queue.all().filter((slide) => slide.state !== "waiting") : [];
    const wanted = byId("search").value.trim().toLowerCase();
    return [...waiting, ...others].filter((slide) => fullNameOf(slide).toLowerCase().includes(wanted));
  }

  #whyEmpty() {
    if (byId("search").value) return "No slide has that name.";
    return this.#tab === "waiting" ? "Nothing is waiting." : "No slides yet.";
  }

  // A row that has not changed stays where it is, or a click that began on it would be lost.
  #setRows(slides) {
    const list = byId("slides");
    const keyOf = (slide) => `${slide.id} ${slide.revision}`;
    const keys = new Set(slides.map(keyOf));
    for (const row of [...list.children]) {
      if (!keys.has(row.dataset.key)) row.remove();
    }
    slides.forEach((slide, index) => {
      if (list.children[index]?.dataset.key !== keyOf(slide)) {
        const row = this.#row(slide);
        row.dataset.key = keyOf(slide);
        list.insertBefore(row, list.children[index] ?? null);
      }
      list.children[index].firstChild.ariaCurrent = slide.id === this.#currentId;
    });
    while (list.children.length > slides.length) list.lastChild.remove();
  }

  #row(slide) {
    const link = element(
      "a",
      { href: `#${slide.id}`, title: fullNameOf(slide) },
      element("span", { className: "name" }, nameOf(slide)),
      element("span", { className: "slot" }, slide.slot ? `Slot ${slide.slot}` : ""),
      slide.state === "waiting" ? this.#whyWaiting(slide) : chip(slide),
      element("time", { dateTime: slide.arrived }, timeOf(slide.arrived)),
    );
    return element("li", {}, link);
  }

  #whyWaiting(slide) {
    const reason = this.#reasonTitles[slide.reasons[0]] ?? "Changes to approve";
    return element("span", { className: "about" }, slide.changed_by ? `Begun by ${slide.changed_by}` : reason);
  }
}

function chip(slide) {
  const made = element("span", { className: "chip" }, stateOf(slide));
  made.dataset.state = slide.state;
  return made;
}
