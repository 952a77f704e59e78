// Rows of named bars.

import { element } from "./elements.js";

export class Bars {
  #rows = new Map();
  #maximum;
  #decimals;

  /** `names` maps each key to its label. With `onChoose`, the rows are buttons. */
  constructor(parent, names, { maximum, decimals, onChoose }) {
    this.#maximum = maximum;
    this.#decimals = decimals;
    for (const [key, name] of Object.entries(names)) {
      const [fill, value] = [element("i"), element("data")];
      const row = element(
        onChoose ? "button" : "div",
        { className: key === name ? "row unnamed" : "row", onclick: () => onChoose?.(key) },
        element("b", {}, key),
        element("span", { title: name }, name),
        element("span", { className: "track" }, fill),
        value,
      );
      this.#rows.set(key, { row, fill, value });
    }
    parent.replaceChildren(...[...this.#rows.values()].map(({ row }) => row));
    this.show();
  }

  /** No face is a dash, never a zero. */
  show(values) {
    for (const [key, { fill, value }] of this.#rows) {
      const share = (values?.[key] ?? 0) / this.#maximum;
      fill.style.width = `${100 * Math.min(Math.max(share, 0), 1)}%`;
      value.textContent = values?.[key]?.toFixed(this.#decimals) ?? "–";
    }
  }

  mark(colours) {
    for (const [key, { row }] of this.#rows) {
      row.setAttribute("aria-pressed", colours.has(key));
      row.style.setProperty("--colour", colours.get(key) ?? "");
    }
  }
}
