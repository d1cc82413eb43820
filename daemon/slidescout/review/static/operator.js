// Who is at the page: someone who has logged in, or, where there is no login, who has given a name.

import { ask } from "./api.js";
import { byId } from "./dom.js";
import { asSentence } from "./words.js";

const REMEMBERED_NAME = "slidescout.operator";

export class Operator {
  name = null;
  #hasLogin = false;
  #asking = null;

  constructor() {
    byId("operator").onclick = () => (this.#hasLogin ? this.#logOut() : this.askWho());
    byId("who").oncancel = (event) => {
      if (this.#hasLogin) event.preventDefault();
    };
  }

  // Ends once the slides may be asked for.
  async start() {
    const session = await ask("session");
    this.#hasLogin = session.has_login;
    this.#setName(session.has_login ? session.operator : localStorage.getItem(REMEMBERED_NAME));
    while (this.#hasLogin && !this.name) await this.askWho();
  }

  // Ends when the dialog closes, with or without a name.
  askWho() {
    this.#asking ??= new Promise((resolve) => {
      byId("who").onclose = () => {
        this.#asking = null;
        resolve();
      };
      this.#showDialog();
    });
    return this.#asking;
  }

  #showDialog() {
    const form = byId("who-form");
    form.reset();
    form.elements.password.required = this.#hasLogin;
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#submit(form.elements.operator.value.trim(), form.elements.password.value);
    };
    byId("who-title").textContent = this.#hasLogin ? "Log in" : "Who is reviewing?";
    byId("password-field").hidden = !this.#hasLogin;
    byId("who-error").textContent = "";
    byId("who").showModal();
  }

  async #submit(name, password) {
    try {
      if (this.#hasLogin) await ask("session", { name, password });
      else localStorage.setItem(REMEMBERED_NAME, name);
    } catch (refusal) {
      byId("who-error").textContent = asSentence(refusal.message);
      return;
    }
    this.#setName(name);
    byId("who").close();
  }

  // The page is loaded again, so that no slide stays on the screen.
  async #logOut() {
    try {
      await ask("session", null, "DELETE");
    } finally {
      location.reload();
    }
  }

  #setName(name) {
    this.name = name;
    const button = byId("operator");
    button.textContent = name && this.#hasLogin ? `Log out ${name}` : (name ?? "Your name");
    button.hidden = this.#hasLogin && !name;
  }
}
