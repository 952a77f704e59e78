// What the page says: the status, warnings that hold for a frame, and passing notices.

import { $, element } from "./elements.js";

const NOTICE_MS = 8000;
const FLAG_NAMES = {
  too_small: "Face too small",
  turned_away: "Turned too far",
  too_dark: "Too dark",
  too_bright: "Too bright",
  blurred: "Blurred",
  out_of_frame: "Partly out of frame",
  out_of_region: "Moving too fast",
  covered: "Face covered",
  unfamiliar: "Unlike the training faces",
};
// The service's own sentences name options as a program sets them.
const LASTING_NOTICES = {
  no_face: ({ min_eye_span_px }) => `No face. Its eyes must be at least ${min_eye_span_px} pixels apart`,
  more_faces: ({ count }) => `${count} more ${count === 1 ? "face" : "faces"} not measured. Raise “Faces to follow”`,
  baseline_unused: () => "Not calibrated: the baseline is not this person's",
};
const STATES = {
  ready: ["Ready"],
  idle: ["Paused"],
  connecting: ["Connecting"],
  live: ["Live"],
  silent: ["No answer", "The service does not answer. Waiting for it."],
  starting: ["Starting", "The service is starting or stopping. Trying again."],
  full: ["Service full", "The service is full. Trying again."],
  down: ["Service down", "The service cannot be reached. Trying again."],
  blocked: ["Blocked", "The service is up, but no stream opens. A proxy must pass on WebSockets and the Host header."],
  refused: ["Refused"],
  key: ["Key needed", "Nothing is analysed without an API key."],
};

let noticeTimer = null;

export function notify(text = "", { stays = false } = {}) {
  clearTimeout(noticeTimer);
  Object.assign($("#notice"), { textContent: text, hidden: !text });
  if (text && !stays) noticeTimer = setTimeout(notify, NOTICE_MS);
}

export function sentence(text) {
  return `${text[0].toUpperCase()}${text.slice(1)}.`;
}

export function showStatus({ state, error }) {
  const own = { unauthorized: "key", upgrade_required: "blocked" }[error?.code] ?? state;
  const [name, trouble = error ? sentence(error.message) : ""] = STATES[own];
  if ($("#status").textContent === name && $("#trouble").textContent === trouble) return;
  Object.assign($("#status"), { textContent: name }).dataset.state = trouble ? "waiting" : own;
  Object.assign($("#trouble"), { textContent: trouble, hidden: !trouble });
  $("#enter-key").hidden = own !== "key";
}

export function showWarnings(result, followedId) {
  const face = result?.faces.find(({ id }) => id === followedId);
  const texts = [
    ...(result?.faces.length && !face ? [`Face ${followedId} is not in view`] : []),
    ...(face?.flags ?? []).map((flag) => FLAG_NAMES[flag] ?? flag),
    ...(result?.notices ?? []).flatMap((notice) => LASTING_NOTICES[notice.code]?.(notice) ?? []),
  ];
  if (texts.join("") !== $("#flags").textContent) $("#flags").replaceChildren(...texts.map((text) => element("li", {}, text)));
}

export function calibrationOutcome({ baselines, refused }) {
  const isOne = baselines.size + refused.size === 1;
  const done = isOne ? "Calibrated to this resting face." : `Calibrated: ${[...baselines.keys()].map((id) => `face ${id}`).join(", ")}.`;
  const reasons = [...refused].map(([id, reason]) => `${isOne ? "Not" : `Face ${id} was not`} calibrated, as ${reason}.`);
  return [...(baselines.size ? [done] : []), ...reasons].join(" ") || "Calibration was interrupted. Please try again.";
}
