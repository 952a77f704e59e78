// The camera or a video, in a <video>.

const CAMERA_FAULTS = {
  NotAllowedError: "The camera is blocked. Allow it in the browser's settings for this site.",
  NotFoundError: "No camera was found.",
  NotReadableError: "The camera could not be started. Another program may be using it.",
};

export class Player {
  #latestRequest = null;

  /** `{kind, name}`; a new object for each thing that is opened. */
  source = null;

  constructor(video) {
    this.video = video;
  }

  async openCamera(deviceId) {
    if (!navigator.mediaDevices) {
      throw new Error("Browsers allow the camera only over HTTPS or on localhost.");
    }
    const request = (this.#latestRequest = {});
    if (this.source?.kind === "camera") this.stop(); // Phones open one camera at a time.
    const which = deviceId ? { deviceId: { exact: deviceId } } : { facingMode: "user" };
    const stream = await navigator.mediaDevices
      .getUserMedia({ video: { width: 640, height: 480, frameRate: 30, ...which } })
      .catch((error) => {
        throw new Error(CAMERA_FAULTS[error.name] ?? `The camera failed: ${error.message}`);
      });
    if (request !== this.#latestRequest) return stopTracks(stream);
    this.stop();
    this.video.srcObject = stream;
    const { facingMode, deviceId: device } = stream.getVideoTracks()[0].getSettings();
    this.#start({ kind: "camera", name: "camera", device, mirrored: facingMode !== "environment" });
  }

  openVideo(kind, name, url) {
    this.#latestRequest = null;
    this.stop();
    this.video.src = url;
    this.#start({ kind, name });
  }

  stop() {
    const { video } = this;
    if (video.srcObject) stopTracks(video.srcObject);
    URL.revokeObjectURL(video.src);
    video.srcObject = null;
    video.removeAttribute("src");
    video.load();
    this.source = null;
  }

  #start(source) {
    this.source = source;
    this.video.loop = source.kind === "sample";
    this.play();
  }

  play() {
    // A file that cannot be played raises the element's error event; a refusal leaves it paused.
    this.video.play().catch(() => {});
  }
}

function stopTracks(stream) {
  for (const track of stream.getTracks()) track.stop();
}
