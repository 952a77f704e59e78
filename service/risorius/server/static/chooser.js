// Whose values are shown, and a button for each face that could be.

import { element } from "./elements.js";

export class Chooser {
  #parent;
  #onChoose;
  #buttons = new Map();
  #isChosen = false; // By the user, and not just as the first to be seen.

  id = null;

  constructor(parent, onChoose) {
    this.#parent = parent;
    this.#onChoose = onChoose;
  }

  clear() {
    this.id = null;
    this.#isChosen = false;
  }

  choose(id) {
    if (id === undefined) return;
    this.id = id;
    this.#isChosen = true;
    this.#onChoose();
  }

  /** A face that is away leaves a gap. With `isOnlyOne`, there is nobody else to choose. */
  see({ faces, notices = [] }, isOnlyOne) {
    if (this.id === null || isOnlyOne) this.id = faces[0]?.id ?? this.id;
    const change = notices.find(({ previous_id }) => previous_id === this.id);
    if (change && !this.#isChosen) this.id = change.face_id;
  }

  /** Buttons stay in place from frame to frame, so that they keep the keyboard's focus. */
  draw(faces) {
    const ids = new Set([...faces.map(({ id }) => id), this.id ?? []].flat());
    for (const [id, button] of this.#buttons) {
      if (ids.has(id) || button === document.activeElement) continue;
      button.remove();
      this.#buttons.delete(id);
    }
    for (const id of ids) if (!this.#buttons.has(id)) this.#add(id);
    for (const [id, button] of this.#buttons) button.setAttribute("aria-pressed", id === this.id);
    this.#parent.hidden = this.#buttons.size < 2;
  }

  #add(id) {
    const button = element("button", { onclick: () => this.choose(id) }, `Face ${id}`);
    const next = Math.min(...[...this.#buttons.keys()].filter((other) => other > id));
    this.#parent.insertBefore(button, this.#buttons.get(next) ?? null);
    this.#buttons.set(id, button);
  }
}
