// Joins the player, the client, the view and the recording to the page's controls.

import { $, element } from "./elements.js";
import { calibrationOutcome, notify, sentence, showStatus } from "./messages.js";
import { Player } from "./player.js";
import { MAX_FRAMES, Recording } from "./recording.js";
import { Client } from "./risorius.js";
import { View } from "./view.js";

const MODEL_RETRY_MS = 2000;
const LONGEST_CALIBRATION_MS = 15_000;
const FACE_COUNTS = [1, 2, 4, 8, 16, 32, 64];

const video = $("video");
const settings = $("#settings").elements;
const view = new View();
const recording = new Recording();
const player = new Player(video);
const client = new Client(new URL(".", document.baseURI), { retryS: Infinity });

let model = null;
let modelRetry = null;
let modelStatus = { state: "connecting" }; // Shown while there is no stream.
let stream = null; // One for each source.
let calibration = null; // While one is under way, the controller that aborts it.
let shownTime = 0;

// The model and its options

async function loadModel() {
  clearTimeout(modelRetry);
  try {
    const loaded = await client.model();
    modelStatus = { state: "ready" };
    const isNew = JSON.stringify(loaded) !== JSON.stringify(model);
    if (isNew) useModel(loaded);
    if (isNew || stream?.status.error?.code === "unauthorized") applySettings();
  } catch (error) {
    modelStatus = { state: { not_ready: "starting", origin_forbidden: "refused" }[error.code] ?? "down", error };
    if (error.code === "unauthorized") askForKey();
    else modelRetry = setTimeout(loadModel, MODEL_RETRY_MS);
  }
  showControls();
}

function useModel(loaded) {
  model = loaded;
  view.useModel(model);
  const isForbidden = model.forbidden_outputs.includes("affect");
  settings.affect.disabled = !model.outputs.includes("affect");
  settings.affect.checked &&= !settings.affect.disabled;
  $("#affect-reason").hidden = !settings.affect.disabled;
  $("#affect-reason").textContent = isForbidden
    ? "This service's operator forbids valence and arousal."
    : "This model gives no valence and arousal.";
  const chosen = Math.min(settings.faces.value, model.limits.max_faces);
  const counts = new Set(FACE_COUNTS.map((count) => Math.min(count, model.limits.max_faces)).concat(chosen));
  const sorted = [...counts].sort((a, b) => a - b);
  settings.faces.replaceChildren(...sorted.map((count) => element("option", { selected: count === chosen }, count)));
}

function askForKey() {
  $("#key-hint").textContent = client.apiKey ? "That key was not accepted." : "It is kept only until you leave this page.";
  if (!$("#key-dialog").open) $("#key-dialog").showModal();
}

function applySettings() {
  if (!model) return;
  const wanted = settings.landmarks.checked ? ["landmarks"] : [];
  if (settings.affect.checked) wanted.push("affect", "expression");
  const options = {
    outputs: wanted.filter((output) => model.outputs.includes(output)),
    max_faces: Number(settings.faces.value),
    smoothing: settings.smoothing.checked,
    calibration: settings.auto.checked ? "auto" : "neutral",
  };
  $("#affect").hidden = !options.outputs.includes("affect");
  if (stream) stream.configure(options);
  else if (player.source) openStream(options);
  view.redraw();
}

// Results

function openStream(options) {
  const own = (stream = client.stream(options));
  const { source } = player;
  own.on("result", (result, frame) => own === stream && showResult(source, result, frame));
  own.on("error", ({ message }) => notify(sentence(message)));
  own.on("status", (status) => own === stream && statusChanged(status));
  own.watch(video);
}

function showResult(source, result, frame) {
  const wasFull = recording.isFull;
  recording.add(source, frame, result.faces);
  if (recording.isFull && !wasFull) {
    notify(`The CSV is full at ${MAX_FRAMES.toLocaleString()} frames. Download it, then reload.`, { stays: true });
  }
  const change = result.notices?.find(({ code }) => code === "person_changed");
  if (change) notify(sentence(change.message));
  shownTime = frame.mediaTime;
  view.show(frame, result, stream.ready.options.max_faces);
  showControls();
}

function statusChanged({ state, error }) {
  if (error) view.blank();
  if (state === "refused" || (state === "live" && stream.ready.model !== model.id)) loadModel();
  showControls();
}

async function calibrate() {
  const { source } = player;
  const own = (calibration = new AbortController());
  const timer = setTimeout(() => own.abort(), LONGEST_CALIBRATION_MS);
  notify("Relax your face and hold still…", { stays: true });
  showControls();
  const outcome = await stream.calibrate({ signal: own.signal }).catch(() => ({ baselines: new Map(), refused: new Map() }));
  clearTimeout(timer);
  calibration = null;
  if (source === player.source) notify(calibrationOutcome(outcome));
  showControls();
}

// Sources

function sourceChanged() {
  const { source } = player;
  stream?.close();
  stream = null;
  shownTime = 0;
  view.blank({ history: true });
  notify();
  $("#welcome").hidden = Boolean(source);
  $("#stage").classList.toggle("mirrored", Boolean(source?.mirrored));
  $("#seek").hidden = source?.kind === "camera";
  $("#device").hidden = true;
  for (const button of document.querySelectorAll("#sources button")) {
    button.setAttribute("aria-pressed", button.dataset.source === source?.kind);
  }
  applySettings();
  showControls();
}

function stop(reason) {
  player.stop();
  sourceChanged();
  notify(reason, { stays: true });
}

function openVideo(...what) {
  player.openVideo(...what);
  sourceChanged();
}

function openFile(file) {
  if (file) openVideo("file", file.name, URL.createObjectURL(file));
}

async function openCamera(deviceId) {
  try {
    await player.openCamera(deviceId);
  } catch (error) {
    return player.source ? notify(error.message) : stop(error.message);
  }
  if (player.source?.kind !== "camera") return;
  sourceChanged();
  video.srcObject.getVideoTracks()[0].onended = () => stop("The camera was disconnected.");
  const cameras = (await navigator.mediaDevices.enumerateDevices()).filter((d) => d.kind === "videoinput");
  $("#device").replaceChildren(...cameras.map((d) => element("option", { value: d.deviceId }, d.label)));
  $("#device").value = player.source?.device;
  $("#device").hidden = cameras.length < 2 || player.source?.kind !== "camera";
}

// Controls

function showControls() {
  const { source } = player;
  const status = stream?.status ?? modelStatus;
  const isResting = ["live", "idle"].includes(status.state);
  showStatus(isResting && video.paused ? { state: "idle" } : status.state === "idle" ? { state: "connecting" } : status);
  const seconds = Math.floor(status.error ? video.currentTime : shownTime);
  const action = source?.kind === "camera" ? "Stop" : "Pause";
  $("#play").textContent = video.paused ? "Play" : action;
  $("#play").disabled = !source;
  $("#seek").disabled = !Number.isFinite(video.duration);
  $("#seek").value = video.currentTime / video.duration || 0;
  $("#clock").textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  $("#calibrate").disabled = Boolean(calibration) || video.paused || !view.face;
  $("#uncalibrate").hidden = !stream?.baselines.length;
  $("#download").disabled = !recording.size;
}

const OPENERS = {
  camera: () => openCamera(),
  file: () => $("#file").click(),
  sample: () => openVideo("sample", "sample", "sample.mp4"),
};
for (const button of document.querySelectorAll("[data-source]")) {
  button.onclick = OPENERS[button.dataset.source];
}
$("#file").onchange = ({ target }) => {
  openFile(target.files[0]);
  target.value = "";
};
$("#device").onchange = ({ target }) => openCamera(target.value);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  openFile(event.dataTransfer.files[0]);
};

video.onplay = video.ontimeupdate = video.ondurationchange = showControls;
video.onpause = video.onseeking = () => {
  calibration?.abort();
  showControls();
};
video.onerror = () => stop(`This browser cannot play ${player.source.name}. Try risorius analyze on it.`);
video.onloadeddata = () => video.videoWidth || video.onerror();

$("#play").onclick = () => {
  if (video.paused) player.play();
  else if (player.source.kind === "camera") stop();
  else video.pause();
};
$("#seek").oninput = ({ target }) => (video.currentTime = target.value * video.duration);

$("#calibrate").onclick = calibrate;
$("#uncalibrate").onclick = () => stream.clearBaselines();

$("#download").onclick = () => {
  const href = URL.createObjectURL(recording.toBlob());
  element("a", { href, download: "risorius.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  recording.isSaved = true;
};
window.onbeforeunload = (event) => {
  if (!recording.isSaved) event.preventDefault();
};

$("#settings").onchange = ({ target }) => {
  applySettings();
  if (target === settings.affect) $("#affect").scrollIntoView({ block: "nearest", behavior: "smooth" });
};
$("#enter-key").onclick = askForKey;
$("#key-cancel").onclick = () => $("#key-dialog").close();
$("#key-dialog form").onsubmit = ({ target }) => {
  client.apiKey = target.elements.key.value.trim();
  loadModel();
};

// Browsers present no frames to a hidden page, so a video would play on unanalysed.
document.onvisibilitychange = () => {
  if (player.source?.kind !== "camera") return document.hidden && video.pause();
  if (!document.hidden) notify("No frames were analysed while this page was hidden.");
};

loadModel();
