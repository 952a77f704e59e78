// The analysed frame, with its faces outlined.

import { prepare, stroke } from "./drawing.js";

const FOLLOWED = "#4fe6cd";
const OTHER = "#ffffffb0";

// Paths through the mesh's landmarks: brows, eyes, outer and inner lips, nose.
const CONTOURS = [
  [70, 63, 105, 66, 107],
  [300, 293, 334, 296, 336],
  [33, 161, 160, 159, 158, 157, 133, 154, 153, 145, 144, 163, 33],
  [263, 388, 387, 386, 385, 384, 362, 381, 380, 374, 373, 390, 263],
  [61, 40, 39, 37, 0, 267, 269, 270, 291, 321, 405, 314, 17, 84, 181, 91, 61],
  [78, 80, 81, 82, 13, 312, 311, 310, 308, 318, 402, 317, 14, 87, 178, 88, 78],
  [98, 97, 2, 326, 327],
];

export class Overlay {
  #canvas;
  #frame = null;
  #faces = [];
  #boxes = [];

  constructor(canvas) {
    this.#canvas = canvas;
  }

  /** Without a frame, the video shows through. */
  show(frame = null, faces = []) {
    this.#frame = frame;
    this.#faces = faces;
  }

  faceAt(x, y) {
    return this.#boxes.find((b) => b.left < x && x < b.right && b.top < y && y < b.bottom)?.id;
  }

  draw(followedId, isMirrored) {
    const { context, width, height } = prepare(this.#canvas);
    this.#boxes = [];
    if (!this.#frame) return;
    const { picture } = this.#frame;
    const zoom = Math.min(width / picture.width, height / picture.height);
    const across = isMirrored ? -zoom : zoom;
    const place = ([x, y]) => [
      width / 2 + (x - picture.width / 2) * across,
      height / 2 + (y - picture.height / 2) * zoom,
    ];
    context.save();
    context.transform(across, 0, 0, zoom, ...place([0, 0]));
    context.drawImage(picture, 0, 0);
    context.restore();
    for (const { id, box: [x, y, wide, high], landmarks, calibrated } of this.#faces) {
      const [[a, top], [b, bottom]] = [place([x, y]), place([x + wide, y + high])];
      const box = { id, left: Math.min(a, b), right: Math.max(a, b), top, bottom };
      const colour = id === followedId ? FOLLOWED : OTHER;
      if (landmarks) drawLandmarks(context, landmarks.map(place), colour);
      drawBox(context, box, colour, `Face ${id}${calibrated ? " · calibrated" : ""}`);
      this.#boxes.push(box);
    }
  }
}

function drawLandmarks(context, points, colour) {
  context.fillStyle = "#ffffff70";
  for (const [x, y] of points) context.fillRect(x - 0.6, y - 0.6, 1.2, 1.2);
  for (const contour of CONTOURS) stroke(context, contour.map((i) => points[i]), colour, 1.3);
}

function drawBox(context, { left, right, top, bottom }, colour, name) {
  const margin = 0.07 * (right - left);
  const arm = 2 * margin;
  for (const [x, dx] of [[left - margin, arm], [right + margin, -arm]]) {
    for (const [y, dy] of [[top - margin, arm], [bottom + margin, -arm]]) {
      stroke(context, [[x + dx, y], [x, y], [x, y + dy]], colour, 2);
    }
  }
  const [x, y] = [left - margin - 1, Math.max(top - margin - 25, 2)];
  context.fillStyle = colour;
  context.beginPath();
  context.roundRect(x, y, context.measureText(name).width + 14, 19, 5);
  context.fill();
  context.fillStyle = "#06241f";
  context.fillText(name, x + 7, y + 14);
}
