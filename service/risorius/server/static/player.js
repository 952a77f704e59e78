// The camera or a video in a <video>, and its frames as JPEGs.

const LONGEST_SIDE_PX = 1280;

const CAMERA_FAULTS = {
  NotAllowedError: "The camera is blocked. Allow it in the browser's settings for this site.",
  NotFoundError: "No camera was found.",
  NotReadableError: "The camera could not be started. Another program may be using it.",
};

export class Player {
  #canvas = new OffscreenCanvas(1, 1);
  #encoder = new Worker(new URL("encoder.js", import.meta.url));
  #latestRequest = null;
  #presenting = false;
  #fresh = null; // The time of a frame that is on show and has not been taken.

  /** `{kind, name}`; a new object for each thing that is opened. */
  source = null;

  constructor(video, onFrame) {
    this.video = video;
    this.onFrame = onFrame;
    for (const event of ["pause", "seeked", "canplay"]) video.addEventListener(event, onFrame);
  }

  /** While the video plays, a frame is sure to match its time only as it is presented. */
  get hasFreshFrame() {
    const { paused, readyState, HAVE_CURRENT_DATA } = this.video;
    return this.#fresh !== null && (paused || this.#presenting) && readyState >= HAVE_CURRENT_DATA;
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
    if (this.source) video.cancelVideoFrameCallback(this.source.callback);
    if (video.srcObject) stopTracks(video.srcObject);
    URL.revokeObjectURL(video.src);
    video.srcObject = null;
    video.removeAttribute("src");
    video.load();
    this.source = this.#fresh = null;
  }

  /** Offer the frame on show once more, as when the options have changed during a pause. */
  repeat() {
    this.#fresh = this.source?.timestamp ?? null;
  }

  /** The frame on show, one at a time: `jpeg` to send, and `picture` to draw its result on. */
  async take() {
    const { video, source } = this;
    const [timestamp, takenMs] = [this.#fresh, performance.now()];
    this.#fresh = null;
    const scale = Math.min(1, LONGEST_SIDE_PX / Math.max(video.videoWidth, video.videoHeight));
    const canvas = this.#canvas;
    canvas.width = Math.round(video.videoWidth * scale);
    canvas.height = Math.round(video.videoHeight * scale);
    canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
    const picture = canvas.transferToImageBitmap();
    this.#encoder.postMessage(picture, [picture]);
    const { data } = await new Promise((resolve) => (this.#encoder.onmessage = resolve));
    return { source, timestamp, takenMs, scale, ...data };
  }

  #start(source) {
    const { video } = this;
    this.source = source;
    video.loop = source.kind === "sample";
    const onPresented = (nowMs, { mediaTime }) => {
      // Some browsers give a camera no media time.
      source.startMs ??= nowMs;
      source.timestamp = source.kind === "camera" ? (nowMs - source.startMs) / 1000 : mediaTime;
      this.#fresh = source.timestamp;
      source.callback = video.requestVideoFrameCallback(onPresented);
      this.#presenting = true;
      this.onFrame();
      this.#presenting = false;
    };
    source.callback = video.requestVideoFrameCallback(onPresented);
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
