// The kept slides, as the daemon last listed them.

import { ask } from "./api.js";

export class Queue {
  #slides = new Map();
  #revision = 0;

  get size() {
    return this.#slides.size;
  }

  get(slideId) {
    return this.#slides.get(slideId);
  }

  // Oldest first, as the scanner met them.
  waiting() {
    return this.all()
      .filter((slide) => slide.state === "waiting")
      .reverse();
  }

  // Newest first.
  all() {
    return [...this.#slides.values()].sort((a, b) => b.arrivedMs - a.arrivedMs || b.arrived.localeCompare(a.arrived));
  }

  // A listing that was asked for earlier can come later.
  put(slide) {
    const known = this.#slides.get(slide.id);
    if (known && known.revision > slide.revision) return;
    this.#slides.set(slide.id, { ...slide, arrivedMs: Date.parse(slide.arrived) });
  }

  // Gives whether anything has changed.
  async refresh() {
    const changes = await ask(`slides?after=${this.#revision}`);
    changes.slides.forEach((slide) => this.put(slide));
    const wentBack = changes.revision < this.#revision;
    this.#revision = changes.revision;
    if (changes.count === this.size && !wentBack) return changes.slides.length > 0;
    await this.#reload();
    return true;
  }

  // Only a whole listing shows which slides are no longer kept.
  async #reload() {
    const listing = await ask("slides");
    const keptIds = new Set(listing.slides.map((slide) => slide.id));
    for (const slideId of this.#slides.keys()) {
      if (!keptIds.has(slideId)) this.#slides.delete(slideId);
    }
    listing.slides.forEach((slide) => this.put(slide));
    this.#revision = listing.revision;
  }
}
