// Every result since the page was opened, as CSV with the columns of `risorius analyze`.

export const MAX_FRAMES = 500_000;

const FIRST_COLUMNS = ["source", "frame", "face_id", "timestamp", "confidence", "success", "calibrated", "flags"];

export class Recording {
  #passes = []; // Each time that a source was opened or wound back.
  #places = new Map(); // Column -> its place in a face's numbers.

  size = 0;
  isSaved = true;

  get isFull() {
    return this.size >= MAX_FRAMES;
  }

  add(source, { mediaTime: timestamp, scale }, faces) {
    if (this.isFull) return;
    let pass = this.#passes.at(-1);
    if (pass?.source !== source || timestamp < pass.frames.at(-1).timestamp) {
      // Dragging the slider back shows frames one by one, and they make no passes.
      if (pass?.source === source && pass.frames.length === 1) this.size -= this.#passes.pop().frames.length;
      this.#passes.push((pass = { source, frames: [] }));
    }
    if (pass.frames.at(-1)?.timestamp === timestamp) pass.frames.pop();
    else this.size++;
    pass.frames.push({ timestamp, faces: faces.map((face) => this.#pack(face, scale)) });
    this.isSaved = false;
  }

  toBlob() {
    const lines = [[...FIRST_COLUMNS, ...this.#places.keys()].map(quote).join(",")];
    const uses = new Map();
    for (const { source, frames } of this.#passes) {
      uses.set(source.name, (uses.get(source.name) ?? 0) + 1);
      const use = uses.get(source.name);
      const name = quote(use > 1 ? `${source.name} (${use})` : source.name);
      frames.forEach(({ timestamp, faces }, frame) => {
        for (const face of faces.length ? faces : [null]) {
          lines.push([name, frame, ...this.#cells(face, +timestamp.toFixed(6))].join(","));
        }
      });
    }
    return new Blob(lines.map((line) => `${line}\n`), { type: "text/csv" });
  }

  #pack(face, scale) {
    const named = (values, name) => Object.entries(values ?? {}).map(([key, v]) => [name(key), v]);
    const entries = [
      ...["x", "y", "width", "height"].map((key, i) => [`box_${key}`, Math.round(face.box[i] / scale)]),
      ...named(face.pose, (key) => `pose_${key}`),
      ...named(face.aus, (key) => `${key}_r`),
      ...named(face.affect, (key) => key),
      ...named(face.expression, (key) => `expression_${key}`),
    ];
    for (const [column] of entries) {
      if (!this.#places.has(column)) this.#places.set(column, this.#places.size);
    }
    const numbers = new Float64Array(this.#places.size).fill(NaN);
    for (const [column, value] of entries) numbers[this.#places.get(column)] = value;
    const { id, confidence, calibrated, flags } = face;
    return { id, confidence, calibrated: +calibrated, flags: flags.join(" "), numbers };
  }

  #cells(face, timestamp) {
    const numbers = [...this.#places.values()].map((place) => face?.numbers[place]);
    const first = [face?.id, timestamp, face?.confidence, face ? 1 : 0, face?.calibrated, face?.flags];
    return [...first, ...numbers.map((value) => (Number.isNaN(value) ? "" : value))];
  }
}

/** Text stays text: a name that a spreadsheet would take for a formula becomes ./name. */
function quote(text) {
  const safe = /^[=+\-@\s]/.test(text) ? `./${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}
