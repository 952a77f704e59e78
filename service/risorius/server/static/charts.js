// A face's recent past: the timeline and the affect plane.

import { label, prepare, stroke, themeColour } from "./drawing.js";

export const MAX_INTENSITY = 5;
const WINDOW_S = 15;
const TRAIL_S = 3;
const LONGEST_JOIN_S = 1;
const USUAL_STEP_S = 1 / 30;
const COLOURS = ["#14b8a6", "#f59e0b", "#5b8def", "#ec5f9b", "#a77bf3", "#84b817", "#f0623d", "#38bdf8"];

export class Charts {
  #samples = [];
  #clockS = 0;
  #lastTimestamp = 0;

  /** The colour of each AU that is drawn, oldest choice first. */
  colours = new Map();

  toggle(key) {
    if (this.colours.delete(key)) return;
    if (this.colours.size === COLOURS.length) this.colours.delete(this.colours.keys().next().value);
    const used = [...this.colours.values()];
    this.colours.set(key, COLOURS.find((colour) => !used.includes(colour)));
  }

  clear() {
    this.#samples = [];
  }

  /** The clock runs on when the video is wound back, so that the lines always scroll one way. */
  add(timestamp, faces) {
    const stepS = timestamp - this.#lastTimestamp;
    if (stepS < 0 || stepS > LONGEST_JOIN_S) this.#samples.push({ timeS: this.#clockS });
    this.#lastTimestamp = timestamp;
    this.#clockS += stepS < 0 ? USUAL_STEP_S : stepS;
    this.#samples.push({ timeS: this.#clockS, faces: new Map(faces.map(({ id, aus, affect }) => [id, { aus, affect }])) });
    while (this.#samples[0].timeS < this.#clockS - WINDOW_S) this.#samples.shift();
  }

  drawTimeline(canvas, id) {
    const { context, width, height } = prepare(canvas);
    const [left, right, top, bottom] = [18, width - 4, 7, height - 22];
    const x = (ageS) => right - (ageS / WINDOW_S) * (right - left);
    const y = (value) => bottom - (value / MAX_INTENSITY) * (bottom - top);
    for (let level = 0; level <= MAX_INTENSITY; level++) {
      stroke(context, [[left, y(level)], [right, y(level)]], themeColour("rule"), 1);
      label(context, level, left - 8, y(level), "right");
    }
    for (let ageS = 0; ageS <= WINDOW_S; ageS += 5) {
      const align = { 0: "right", [WINDOW_S]: "left" }[ageS] ?? "center";
      label(context, ageS ? `−${ageS} s` : "now", x(ageS), height - 8, align);
    }
    for (const [key, colour] of this.colours) {
      const point = ({ timeS, aus }) => aus && [x(this.#clockS - timeS), y(aus[key])];
      stroke(context, this.#samplesOf(id).map(point), colour, 2);
    }
  }

  drawPlane(canvas, id) {
    const { context, width } = prepare(canvas);
    const place = (valence, arousal) => [(width / 2) * (1 + 0.96 * valence), (width / 2) * (1 - 0.96 * arousal)];
    context.fillStyle = themeColour("well");
    context.beginPath();
    context.roundRect(0, 0, width, width, 10);
    context.fill();
    stroke(context, [place(-1, 0), place(1, 0), null, place(0, -1), place(0, 1)], themeColour("bar"), 0.5);
    label(context, "negative", ...place(-0.97, -0.09), "left");
    label(context, "positive", ...place(0.97, -0.09), "right");
    label(context, "excited", ...place(0.05, 0.92), "left");
    label(context, "calm", ...place(0.05, -0.92), "left");
    const trail = this.#samplesOf(id)
      .filter(({ timeS }) => timeS > this.#clockS - TRAIL_S)
      .map(({ affect }) => affect && place(affect.valence, affect.arousal));
    context.globalAlpha = 0.45;
    stroke(context, trail, themeColour("accent"), 2);
    context.globalAlpha = 1;
    if (!trail.at(-1)) return;
    context.fillStyle = themeColour("accent");
    context.beginPath();
    context.arc(...trail.at(-1), 6, 0, 2 * Math.PI);
    context.fill();
  }

  #samplesOf(id) {
    return this.#samples.map(({ timeS, faces }) => ({ timeS, ...faces?.get(id) }));
  }
}
