// What the canvases share.

const FONT = "12px system-ui, sans-serif";

/** A cleared context that draws in CSS pixels, sharp on any screen. */
export function prepare(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [wide, high] = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== wide || canvas.height !== high) [canvas.width, canvas.height] = [wide, high];
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.font = FONT;
  context.lineJoin = context.lineCap = "round";
  return { context, width, height };
}

export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** A line through `points`, broken at each null. */
export function stroke(context, points, colour, width) {
  context.beginPath();
  let joined = false;
  for (const point of points) {
    if (point) context[joined ? "lineTo" : "moveTo"](point[0], point[1]);
    joined = Boolean(point);
  }
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.stroke();
}

export function label(context, text, x, y, align) {
  context.fillStyle = themeColour("faint");
  context.textAlign = align;
  context.textBaseline = "middle";
  context.fillText(text, x, y);
}
