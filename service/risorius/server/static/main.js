// Joins the player, the connection, the view and the recording to the page's controls.

import { element } from "./bars.js";
import { Connection } from "./connection.js";
import { Player } from "./player.js";
import { MAX_FRAMES, Recording } from "./recording.js";
import { $, View } from "./view.js";

const NOTICE_MS = 6000;
const MODEL_RETRY_MS = 2000;
const FACE_COUNTS = [1, 2, 4, 8, 16];

const video = $("video");
const settings = $("#settings").elements;
const view = new View();
const recording = new Recording();
const player = new Player(video, pump);
const connection = new Connection({ ready, reply, restarted, lost });

let model = null;
let modelRetry = null;
let noticeTimer = null;
let encoding = false;
let calibrating = false;
let calibration = null; // The service's default, until the user chooses.

function notify(text = "", { stays = false } = {}) {
  clearTimeout(noticeTimer);
  Object.assign($("#notice"), { textContent: text, hidden: !text });
  if (text && !stays) noticeTimer = setTimeout(notify, NOTICE_MS);
}

function setStatus(state, text) {
  $("#status").dataset.state = state;
  $("#status").textContent = text;
}

// The model and its options

async function loadModel() {
  clearTimeout(modelRetry);
  const headers = connection.key ? { "X-API-Key": connection.key } : {};
  const response = await fetch("v1/model", { headers }).catch(() => null);
  if (response?.status === 401) return askForKey();
  const loaded = response?.ok && (await response.json().catch(() => null));
  if (!loaded) {
    setStatus("waiting", "Waiting for the service");
    modelRetry = setTimeout(loadModel, MODEL_RETRY_MS);
    return;
  }
  if (!player.source) setStatus("idle", "Ready");
  if (JSON.stringify(loaded) !== JSON.stringify(model)) useModel(loaded);
  pump();
}

function useModel(loaded) {
  model = loaded;
  view.useModel(model);
  $("#affect-option").hidden = !model.outputs.includes("affect");
  const counts = FACE_COUNTS.filter((count) => count <= model.limits.max_faces);
  settings.faces.replaceChildren(...counts.map((count) => element("option", {}, count)));
  applySettings();
}

function askForKey() {
  model = null;
  connection.close();
  setStatus("waiting", "Key needed");
  $("#key-hint").textContent = connection.key
    ? "That key was not accepted."
    : "It is kept only until you leave this page.";
  $("#key-dialog").showModal();
}

function applySettings() {
  if (!model) return;
  const wanted = settings.landmarks.checked ? ["landmarks"] : [];
  if (settings.affect.checked) wanted.push("affect", "expression");
  const outputs = wanted.filter((output) => model.outputs.includes(output));
  $("#affect").hidden = !outputs.includes("affect");
  if (settings.faces.value !== "1") connection.baseline = null; // It is one person's.
  connection.query = {
    outputs,
    max_faces: settings.faces.value,
    smoothing: settings.smoothing.checked,
    ...(calibration && { calibration }),
  };
  connection.close();
  view.redraw();
  pump();
}

// Frames out, results in

async function pump() {
  if (!model || !player.source) return;
  connection.open();
  if (encoding || !connection.hasRoom || !player.hasFreshFrame) return;
  encoding = true;
  const frame = await player.take().finally(() => (encoding = false));
  if (frame.source === player.source) connection.send(frame);
  else frame.picture.close();
  pump();
}

function ready(message) {
  setStatus("live", "Live");
  settings.auto.checked = message.options.calibration === "auto";
  if (message.model !== model.id) loadModel();
  player.repeat();
  pump();
}

function reply(message, frame) {
  if (message.type === "result") {
    const wasFull = recording.isFull;
    recording.add(frame, message.faces);
    if (recording.isFull && !wasFull) {
      notify(`The CSV is full at ${MAX_FRAMES.toLocaleString()} frames. Download it, then reload.`, { stays: true });
    }
    view.show(frame, message);
  } else {
    frame?.picture.close();
  }
  if (message.type === "calibrated" && calibrating) finishCalibration(Object.values(message.baselines));
  if (message.type === "error") notify(message.message);
  showControls();
  pump();
}

function restarted() {
  if (calibrating) notify("Calibration was interrupted. Please try again.");
  calibrating = false;
  showControls();
}

function lost(wasRefused) {
  setStatus("waiting", wasRefused ? "Service busy or away; retrying" : "Reconnecting");
  view.blank();
  if (wasRefused) loadModel(); // A browser cannot read a refused handshake; this may say why.
}

function finishCalibration(baselines) {
  calibrating = false;
  if (baselines.length && settings.faces.value === "1") connection.baseline = baselines[0];
  notify(baselines.length ? "Calibrated to this resting face." : "No face was seen, so nothing changed.");
}

// Sources

function sourceChanged() {
  const { source } = player;
  connection.baseline = null;
  connection.close();
  view.blank({ history: true });
  notify();
  setStatus("idle", source ? "Connecting" : "Ready");
  $("#welcome").hidden = Boolean(source);
  $("#stage").classList.toggle("mirrored", Boolean(source?.mirrored));
  $("#seek").hidden = source?.kind === "camera";
  $("#device").hidden = true;
  for (const button of document.querySelectorAll(".segments button")) {
    button.setAttribute("aria-pressed", button.dataset.source === source?.kind);
  }
  showControls();
  pump();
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
  const seconds = Math.floor(source?.timestamp ?? 0);
  const action = source?.kind === "camera" ? "Stop" : "Pause";
  $("#play").textContent = video.paused ? "Play" : action;
  $("#play").disabled = !source;
  $("#seek").disabled = !Number.isFinite(video.duration);
  $("#seek").value = video.currentTime / video.duration || 0;
  $("#clock").textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
  $("#calibrate").disabled = calibrating || video.paused || !view.face;
  $("#uncalibrate").hidden = !view.face?.calibrated || settings.auto.checked;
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

video.onplay = video.onpause = video.ondurationchange = showControls;
video.onerror = () => stop(`This browser cannot play ${player.source.name}. Try risorius analyze on it.`);
video.onloadeddata = () => video.videoWidth || video.onerror();

$("#play").onclick = () => {
  if (video.paused) player.play();
  else if (player.source.kind === "camera") stop();
  else video.pause();
};
$("#seek").oninput = ({ target }) => (video.currentTime = target.value * video.duration);

$("#calibrate").onclick = () => {
  calibrating = true;
  connection.command({ type: "calibrate", notify: true });
  notify("Relax your face and hold still…", { stays: true });
  showControls();
};
$("#uncalibrate").onclick = () => {
  connection.baseline = null;
  applySettings();
};

$("#download").onclick = () => {
  const href = URL.createObjectURL(recording.toBlob());
  element("a", { href, download: "risorius.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
};

settings.auto.onchange = ({ target }) => (calibration = target.checked ? "auto" : "neutral");
$("#settings").onchange = ({ target }) => {
  applySettings();
  if (target === settings.affect) $("#affect").scrollIntoView({ block: "nearest", behavior: "smooth" });
};
$("#key-dialog").onclose = () => {
  const field = $("#key-dialog input");
  connection.key = field.validity.valid ? field.value.trim() : ""; // Escape skips the form's check.
  loadModel();
};

// Browsers present no frames to a hidden page, so a video would play on unanalysed.
document.onvisibilitychange = () => {
  if (player.source?.kind !== "camera") return document.hidden && video.pause();
  if (!document.hidden) notify("No frames were analysed while this page was hidden.");
};

loadModel();
