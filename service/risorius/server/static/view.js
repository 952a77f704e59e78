// Everything that shows results: the overlay, the bars, the charts and the figures.

import { Bars } from "./bars.js";
import { Charts, MAX_INTENSITY } from "./charts.js";
import { Chooser } from "./chooser.js";
import { $, element } from "./elements.js";
import { showWarnings } from "./messages.js";
import { Overlay } from "./overlay.js";

const FIRST_DRAWN = ["AU12", "AU04", "AU01", "AU26"];
const FIGURES_EVERY_MS = 1000;

export class View {
  #overlay = new Overlay($("#overlay"));
  #charts = new Charts();
  #chooser = new Chooser($("#faces"), () => this.redraw());
  #names = {};
  #bars = null;
  #expressions = null;
  #result = null;
  #timings = [];
  #drawPending = false;

  constructor() {
    new ResizeObserver(() => this.redraw()).observe($("main"));
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.redraw();
    $("#overlay").onclick = ({ offsetX, offsetY }) => this.#chooser.choose(this.#overlay.faceAt(offsetX, offsetY));
    let sinceMs = performance.now();
    setInterval(() => {
      this.#showFigures(performance.now() - sinceMs);
      sinceMs = performance.now();
    }, FIGURES_EVERY_MS);
  }

  get face() {
    return this.#result?.faces.find(({ id }) => id === this.#chooser.id);
  }

  useModel({ id, card, names, targets }) {
    $("#model").textContent = `Model ${card.name ?? ""} ${id}`;
    this.#names = names;
    this.#expressions = null;
    const onChoose = (key) => this.#toggle(key);
    this.#bars = new Bars($("#bars"), names, { maximum: MAX_INTENSITY, decimals: 1, onChoose });
    this.#charts.colours.clear();
    const usual = FIRST_DRAWN.filter((key) => targets.includes(key));
    (usual.length ? usual : targets.slice(0, FIRST_DRAWN.length)).forEach(onChoose);
  }

  show(frame, result, maxFaces) {
    this.#result = result;
    this.#chooser.see(result, maxFaces === 1);
    this.#overlay.show(frame, result.faces);
    this.#charts.add(frame.mediaTime, result.faces);
    this.#timings.push([performance.now() - frame.takenMs, result.latency_ms.total]);
    this.redraw();
  }

  /** Take down the last result, so that nothing stale is shown as live. */
  blank({ history = false } = {}) {
    this.#result = null;
    this.#overlay.show();
    if (history) {
      this.#charts.clear();
      this.#chooser.clear();
    }
    this.redraw();
  }

  redraw() {
    if (this.#drawPending) return;
    this.#drawPending = true;
    requestAnimationFrame(() => {
      this.#drawPending = false;
      this.#draw();
    });
  }

  #draw() {
    const { face } = this;
    const { id } = this.#chooser;
    this.#chooser.draw(this.#result?.faces ?? []);
    this.#overlay.draw(id, $("#stage").classList.contains("mirrored"));
    this.#charts.drawTimeline($("#timeline"), id);
    this.#bars?.show(face?.aus);
    const angles = Object.entries(face?.pose ?? {});
    $("#pose").textContent = angles.map(([name, angle]) => `${name} ${Math.round(angle)}°`).join(" · ");
    showWarnings(this.#result, id);
    if (!$("#affect").hidden) this.#drawAffect(face ?? {});
  }

  #drawAffect({ affect, expression }) {
    this.#charts.drawPlane($("#plane"), this.#chooser.id);
    $("#affect-values").textContent = affect
      ? `Valence ${affect.valence.toFixed(2)} · Arousal ${affect.arousal.toFixed(2)}`
      : "";
    if (expression && !this.#expressions) {
      const names = Object.fromEntries(Object.keys(expression).map((name) => [name, name]));
      this.#expressions = new Bars($("#expressions"), names, { maximum: 1, decimals: 2 });
    }
    this.#expressions?.show(expression);
  }

  #toggle(key) {
    this.#charts.toggle(key);
    const { colours } = this.#charts;
    this.#bars.mark(colours);
    const entry = ([own, colour]) => element("li", { style: `--colour: ${colour}` }, this.#names[own]);
    $("#legend").replaceChildren(...[...colours].map(entry));
    this.redraw();
  }

  #showFigures(elapsedMs) {
    const timings = this.#timings.splice(0);
    const median = (column) => timings.map((row) => row[column]).sort((a, b) => a - b)[timings.length >> 1];
    $("#fps").textContent = timings.length ? Math.round((1000 * timings.length) / elapsedMs) : "–";
    $("#round-trip").textContent = median(0)?.toFixed(0) ?? "–";
    $("#server-time").textContent = median(1)?.toFixed(1) ?? "–";
  }
}
