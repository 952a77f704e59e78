// The Risorius client, for browsers and Node. risorius.d.ts describes its interface.

const MAX_IN_FLIGHT = 2;
const SILENT_MS = 2000;
const ABANDON_MS = 20_000; // Longer than the service takes to replace a worker that hangs.
const REQUEST_TIMEOUT_MS = 90_000;
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 5000;
const MOST_PEOPLE = 64;
const MOST_PORTRAITS_SHOWN = 4;
const PORTRAIT_STEP_S = 3; // Longer than the service keeps a lost face's place.
const MOST_LOOKS = 6; // A live stream spreads its search for small faces over several frames.
const SAME_BOX_OVERLAP = 0.5;
const REWIND_STEP_S = 1;
const JPEG_QUALITY = 0.9;
const REGION_LASTS_S = 0.5; // After that, the faces may be anywhere.

const FINAL_CODES = ["unauthorized", "origin_forbidden", "output_forbidden", "bad_option"];
const STATE_OF_CODE = { over_capacity: "full", not_ready: "starting", silent: "silent" };

export class ServiceError extends Error {
  name = "ServiceError";

  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export class Client {
  constructor(url = "http://127.0.0.1:8000", { apiKey = "", retryS = 30, WebSocket = globalThis.WebSocket } = {}) {
    const root = new URL(String(url).replace(/^ws/, "http"), globalThis.location?.href);
    if (!root.protocol.startsWith("http")) throw new TypeError("the address should begin with http:// or https://");
    this.url = root.origin + root.pathname.replace(/\/?(v1\/stream)?$/, "/");
    Object.assign(this, { apiKey, retryS, WebSocket });
  }

  model() {
    return request(this, "v1/model", {}, { signal: AbortSignal.timeout(ABANDON_MS) });
  }

  analyze(picture, { baseline, ...options } = {}) {
    const body = new FormData();
    body.set("image", new Blob([picture]));
    if (baseline) body.set("baseline", JSON.stringify(baseline));
    return request(this, "v1/analyze", options, { method: "POST", body });
  }

  baseline(picture, options = {}) {
    return request(this, "v1/baseline", options, { method: "POST", body: picture });
  }

  stream(options = {}) {
    if (!this.WebSocket) throw new TypeError("there is no WebSocket here: use Node 22, or pass the class of `ws`");
    return new Stream(this, options);
  }
}

function address(client, path, options) {
  const query = new URLSearchParams(Object.entries(options).filter(([, value]) => value != null));
  return `${client.url}${path}?${query}`;
}

async function request(client, path, options, init) {
  const headers = client.apiKey ? { "X-API-Key": client.apiKey } : {};
  const signal = init.signal ?? AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  const attempt = () => fetch(address(client, path, options), { ...init, headers, signal });
  // A kept connection may be closed just as it is used, and Node does not repeat the request by itself.
  const response = await attempt().catch(attempt).catch(() => {
    const isForeign = globalThis.location && !client.url.startsWith(`${location.origin}/`);
    const hint = isForeign ? `, or it lacks --allow-origin ${location.origin}` : "";
    throw new ServiceError("connection_failed", `the service at ${client.url} cannot be reached${hint}`);
  });
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  if (body?.type === "error") throw new ServiceError(body.code, body.message);
  throw new ServiceError(`http_${response.status}`, `HTTP ${response.status} came back, not from Risorius itself`);
}

/** Frames go out as fast as they are answered, on a connection that is made whenever one waits. */
class Stream {
  #client;
  #options;
  #listeners = { result: new Set(), error: new Set(), status: new Set() };
  #people = new People();
  #baselines = []; // Each with the `id` of its person, where that is known.
  #unsent = [];
  #sent = [];
  #turn = null; // Stands for the run of `#stayConnected` that is in charge.
  #connection = null;
  #isRestored = false;
  #retry = null;
  #failures = 0;
  #failingSinceMs = 0;
  #calibration = null;
  #watcher = null;
  #framing = new Framing();
  #offersRegions = true; // Until the service turns out not to know them.
  #frames = 0;
  #zeroMs = null;

  status = { state: "idle" };
  ready = null;
  lastTimestamp = -Infinity;

  constructor(client, options) {
    this.#client = client;
    this.#options = options;
  }

  get hasRoom() {
    return this.#sent.length < MAX_IN_FLIGHT;
  }

  get baselines() {
    return this.#baselines.map(({ baseline }) => baseline);
  }

  on(type, listener) {
    if (!this.#listeners[type]) throw new TypeError(`a stream tells of ${Object.keys(this.#listeners).join(", ")}`);
    this.#listeners[type].add(listener);
    return () => this.#listeners[type].delete(listener);
  }

  watch(video, { longestSidePx = 1280 } = {}) {
    this.#watcher?.stop();
    const outlet = { plan: (...frame) => this.#plan(...frame), send: (...frame) => this.#send(...frame) };
    const watcher = (this.#watcher = new Watcher(this, outlet, video, longestSidePx));
    return () => watcher.stop();
  }

  send(picture, timestamp = this.#now(), context = undefined) {
    this.#framing = new Framing();
    return this.#send(picture, timestamp, context);
  }

  async #send(picture, timestamp, context, { framing, region } = {}) {
    if (!(Math.abs(timestamp) < 1e15 && typeof timestamp === "number" && timestamp >= this.lastTimestamp)) {
      throw new ServiceError("bad_timestamp", `timestamps are seconds that never run backwards, got ${timestamp}`);
    }
    if (!(picture instanceof Blob || picture instanceof ArrayBuffer || ArrayBuffer.isView(picture))) {
      throw new ServiceError("bad_picture", "a picture is the bytes of a JPEG or another picture file");
    }
    this.lastTimestamp = timestamp;
    return this.#submit({ message: { type: "frame", timestamp, region }, picture, frame: this.#frames++, context, framing });
  }

  calibrate({ signal, ...options } = {}) {
    if (this.#calibration) return Promise.reject(new ServiceError("bad_message", "a calibration is under way"));
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const job = { message: { type: "calibrate", ...options, notify: true } };
      const calibration = (this.#calibration = { job, resolve, reject });
      const abandon = (error) => {
        if (this.#calibration !== calibration) return false;
        this.#endCalibration(error);
        return true;
      };
      this.#command(job).catch(abandon);
      // The service has no command to take one back, but a new connection knows nothing of it.
      signal?.addEventListener("abort", () => abandon(signal.reason) && this.#restart());
    });
  }

  async setBaseline(baseline, face) {
    await this.#command({ message: { type: "set_baseline", baseline, face_id: face } });
  }

  async baseline(face) {
    return (await this.#command({ message: { type: "get_baseline", face_id: face } })).baseline;
  }

  clearBaselines() {
    this.#baselines = [];
    this.#restart();
  }

  configure(options = {}) {
    this.#options = { ...this.#options, ...options };
    this.#restart();
  }

  close() {
    this.#watcher?.stop();
    this.#giveUp("closed", new ServiceError("closed", "the stream is closed"));
  }

  #now() {
    this.#zeroMs ??= performance.now();
    return Math.max((performance.now() - this.#zeroMs) / 1000, this.lastTimestamp);
  }

  // Frames and commands

  /** What to send of a frame. One that does not follow on from the last goes whole. */
  #plan(size, timestamp, followsOn) {
    if (!followsOn || String(size) !== String(this.#framing.size)) this.#framing = new Framing(size);
    return { framing: this.#framing, ...this.#framing.nextCut(timestamp) };
  }

  #drop(job) {
    job.resolve({ type: "dropped", frame: job.frame, timestamp: job.message.timestamp });
  }

  async #command(job) {
    const reply = await this.#submit(job);
    if (reply.type === "error") throw new ServiceError(reply.code, reply.message);
    return reply;
  }

  #submit(job) {
    return new Promise((resolve, reject) => {
      if (["refused", "closed"].includes(this.status.state)) throw this.status.error;
      this.#unsent.push(Object.assign(job, { resolve, reject }));
      this.#pump();
    });
  }

  #pump() {
    while (this.#isRestored && this.#unsent.length && this.hasRoom) this.#dispatch(this.#unsent.shift());
    const newest = this.#unsent.findLast(({ picture }) => picture);
    for (const job of this.#unsent.filter((own) => own.picture && own !== newest)) {
      this.#unsent.splice(this.#unsent.indexOf(job), 1);
      this.#drop(job);
    }
    if (this.#unsent.length && !this.#turn) this.#stayConnected();
  }

  #dispatch(job) {
    const { message, picture } = job;
    if (message.region && job.framing !== this.#framing) return this.#drop(job);
    const limit = this.ready.limits.max_frame_bytes;
    const refuse = (code, text) => this.#settle(job, { type: "error", code, message: text });
    if ((picture?.byteLength ?? picture?.size) > limit) {
      return refuse("frame_too_large", `the picture is over the limit of ${limit} bytes`);
    }
    let asked = message;
    if (typeof message.face_id === "number") {
      asked = { ...message, face_id: this.#people.serviceId(message.face_id) };
      if (asked.face_id === undefined) return refuse("bad_baseline", `this stream follows no face ${message.face_id}`);
    }
    this.#sent.push(job);
    this.#connection.ask(asked, picture, (reply) => {
      this.#sent.shift();
      this.#failures = 0;
      this.#settle(job, reply);
      this.#pump();
    });
  }

  #settle(job, reply) {
    const { message, picture } = job;
    if (picture) reply.frame = job.frame;
    if (reply.type === "error" && job.framing === this.#framing) this.#framing = new Framing();
    if (reply.code === "bad_region") return this.#drop(job); // The stream's worker is new.
    if (reply.type === "result") {
      job.framing?.see(reply);
      this.#people.see(reply, message.region ? null : picture);
    }
    if (reply.type === "ok" && message.type === "set_baseline") this.#keep(message.baseline, message.face_id);
    job.resolve(reply);
    if (picture && reply.type !== "dropped") this.#emit(reply.type, reply, job.context);
  }

  // Baselines

  #keep(baseline, face) {
    const id = typeof face === "number" ? face : undefined;
    const others = this.#baselines.filter((kept) => kept.baseline !== baseline && (id === undefined || kept.id !== id));
    this.#baselines = [...others, { baseline, id }].slice(-MOST_PEOPLE);
  }

  #calibrated(message) {
    const byOwnId = (values) => new Map(Object.entries(values).map(([id, value]) => [this.#people.ownId(+id), value]));
    const [baselines, refused] = [byOwnId(message.baselines), byOwnId(message.refused)];
    baselines.forEach((baseline, id) => this.#keep(baseline, id));
    this.#calibration?.resolve({ baselines, refused });
    this.#calibration = null;
  }

  #endCalibration(error) {
    const { job, reject } = this.#calibration;
    this.#calibration = null;
    job.isWithdrawn = true;
    reject(error);
  }

  // The connection

  async #stayConnected() {
    const turn = (this.#turn = {});
    if (!this.status.error) this.#setStatus("connecting");
    while (turn === this.#turn && this.#unsent.length) {
      let error = await this.#serve().catch((fault) => fault);
      if (turn !== this.#turn) return;
      this.#hangUp();
      if (error.code === "idle_timeout") continue;
      if (this.#offersRegions && error.message.includes("unknown option 'regions'")) {
        this.#offersRegions = false;
        continue;
      }
      if (error.code === "not_opened") error = await whyNotOpened(this.#client);
      if (turn === this.#turn) await this.#pause(error);
    }
    if (turn !== this.#turn) return;
    this.#turn = null;
    this.#setStatus("idle");
  }

  /** Returns or throws the error that ends the connection. */
  async #serve() {
    const wantsRegions = this.#offersRegions && this.#watcher && this.#options.mode !== "lossless";
    const options = { ...this.#options, regions: this.#options.regions ?? (wantsRegions || null) };
    const connection = (this.#connection = new Connection(this.#client, options, {
      calibrated: (message) => this.#calibrated(message),
      silent: (error) => this.#setStatus("silent", error),
      heard: () => this.status.state === "silent" && this.#setStatus(this.#isRestored ? "live" : "connecting"),
    }));
    this.ready = await connection.ready;
    await this.#people.introduce(connection);
    for (const kept of [...this.#baselines]) {
      const face_id = this.#people.serviceId(kept.id);
      const reply = await connection.exchange({ type: "set_baseline", baseline: kept.baseline, face_id });
      if (reply.type === "error") this.#emit("error", reply);
    }
    if (connection === this.#connection) {
      this.#isRestored = true;
      this.#setStatus("live");
      this.#pump();
    }
    return connection.closed;
  }

  async #pause(error) {
    if (FINAL_CODES.includes(error.code)) return this.#giveUp("refused", error);
    const state = STATE_OF_CODE[error.code] ?? "down";
    if (!this.#failures) this.#failingSinceMs = performance.now();
    if (performance.now() - this.#failingSinceMs >= 1000 * this.#client.retryS) return this.#giveUp(state, error);
    // Jittered, so that the clients of a restarted service do not all return at once.
    const waitMs = Math.min(FIRST_WAIT_MS * 2 ** this.#failures++, LONGEST_WAIT_MS) * (0.5 + Math.random() / 2);
    await new Promise((resolve) => {
      this.#retry = setTimeout(resolve, waitMs);
      this.#setStatus(state, error);
    });
  }

  #hangUp() {
    clearTimeout(this.#retry);
    this.#connection?.close();
    this.#connection = null;
    this.#isRestored = false;
    this.#framing = new Framing();
    if (this.#calibration && !this.#unsent.includes(this.#calibration.job)) {
      this.#endCalibration(new ServiceError("interrupted", "the calibration was interrupted"));
    }
    this.#unsent = [...this.#sent.splice(0), ...this.#unsent].filter(({ isWithdrawn }) => !isWithdrawn);
  }

  #restart() {
    if (this.status.state === "closed") return;
    this.#turn = null;
    this.#hangUp();
    this.#setStatus("idle");
    this.#pump();
    this.#watcher?.repeat();
  }

  #giveUp(state, error) {
    this.#turn = null;
    this.#failures = 0;
    this.#hangUp();
    for (const job of this.#unsent.splice(0)) job.reject(error);
    this.#setStatus(state, error);
  }

  #setStatus(state, error = undefined) {
    if (state === this.status.state && error?.message === this.status.error?.message) return;
    this.status = { state, error };
    this.#emit("status", this.status);
  }

  /** Listeners run once the stream's own state is settled, so they may call it, or throw. */
  #emit(type, ...values) {
    for (const listener of this.#listeners[type]) queueMicrotask(() => listener(...values));
  }
}

/** Which part of a frame to send. It is for a run of frames of one size, on one connection. */
class Framing {
  #latest = null;
  #owesWholeFrame = false;

  constructor(size = []) {
    this.size = size;
  }

  see({ region, region_shrink: shrink, timestamp }) {
    this.#latest = region ? { region: [...region], shrink, timestamp } : null;
    this.#owesWholeFrame ||= !region;
  }

  nextCut(timestamp) {
    const isUsable = !this.#owesWholeFrame && timestamp - this.#latest?.timestamp <= REGION_LASTS_S;
    this.#owesWholeFrame = false;
    return isUsable ? { region: this.#latest.region, shrink: this.#latest.shrink } : {};
  }
}

/** A browser cannot read a refused handshake, but a plain request for the address gets the reason. */
function whyNotOpened(client) {
  const found = request(client, "v1/stream", {}, { signal: AbortSignal.timeout(ABANDON_MS) });
  return found.then(() => new ServiceError("connection_failed", `${client.url} is not Risorius`), (error) => error);
}

/** One WebSocket. The service answers in the order of asking. */
class Connection {
  #socket;
  #listener;
  #awaited = [];
  #timers = [];
  #end;

  closed = new Promise((resolve) => (this.#end = resolve));

  constructor(client, options, listener) {
    this.#listener = listener;
    const url = address(client, "v1/stream", options).replace(/^http/, "ws");
    if (!/^[\w.~!#$%'*+^`&|-]*$/.test(client.apiKey)) {
      throw new ServiceError("unauthorized", "a WebSocket cannot send a key with spaces or any of = / , ; : @");
    }
    this.#socket = new client.WebSocket(url, client.apiKey ? ["risorius", `key.${client.apiKey}`] : []);
    let code = "not_opened";
    this.#socket.onopen = () => (code = "connection_failed");
    this.#socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    this.#socket.onclose = this.#socket.onerror = () => this.close(new ServiceError(code, "the connection was lost"));
    this.ready = this.#promise((onReply) => this.#expect(onReply));
  }

  ask(message, picture, onReply) {
    this.#socket.send(JSON.stringify(picture ? message : { ...message, id: 0 }));
    if (picture) this.#socket.send(picture);
    this.#expect(onReply);
  }

  exchange(message, picture) {
    return this.#promise((onReply) => this.ask(message, picture, onReply));
  }

  close(error = new ServiceError("closed", "the connection was closed")) {
    this.#timers.forEach(clearTimeout);
    this.#socket.onmessage = this.#socket.onclose = this.#socket.onerror = () => {};
    this.#socket.close();
    this.#end(error);
  }

  #promise(begin) {
    return new Promise((resolve, reject) => {
      this.closed.then(reject);
      begin(resolve);
    });
  }

  #expect(onReply) {
    if (this.#awaited.push(onReply) === 1) this.#listen();
  }

  #listen() {
    this.#timers.forEach(clearTimeout);
    if (!this.#awaited.length) return;
    const silence = () => new ServiceError("silent", "the service does not answer");
    this.#timers = [
      setTimeout(() => this.#listener.silent(silence()), SILENT_MS),
      setTimeout(() => this.close(silence()), ABANDON_MS),
    ];
  }

  #receive(message) {
    if (message.type === "calibrated") return this.#listener.calibrated(message);
    const isFarewell = message.type === "error" && !("frame" in message || "id" in message);
    if (isFarewell) return this.close(new ServiceError(message.code, message.message));
    const onReply = this.#awaited.shift();
    this.#listen();
    this.#listener.heard();
    onReply(message);
  }
}

/**
 * Keeps each person's id from one connection to the next. A new connection has seen nobody, so it
 * is shown a few earlier frames again, and the faces that it finds are matched by their boxes.
 */
class People {
  #ids = new Map(); // The connection's id -> ours.
  #nextId = 0;
  #portraits = new Map(); // Our id -> the first clear frame with that person. Longest unseen first.
  #latest = null;

  ownId(serviceId) {
    if (!this.#ids.has(serviceId)) this.#ids.set(serviceId, this.#nextId++);
    return this.#ids.get(serviceId);
  }

  serviceId(ownId) {
    return [...this.#ids].find(([, own]) => own === ownId)?.[0];
  }

  /** `picture` is null for a region, which a new connection could not be shown. */
  see(result, picture) {
    for (const face of result.faces) face.id = this.ownId(face.id);
    result.faces.sort((a, b) => a.id - b.id);
    for (const entry of [...(result.events ?? []), ...(result.notices ?? [])]) {
      for (const key of ["face_id", "previous_id"]) if (key in entry) entry[key] = this.ownId(entry[key]);
      if (entry.message) entry.message = entry.message.replace(/(?<=\bface )\d+/g, (id) => this.ownId(+id));
    }
    if (!picture) return;
    const faces = result.faces.map(({ id, box }) => ({ id, box: [...box] }));
    const scene = (this.#latest = { picture, faces, timestamp: result.timestamp });
    for (const { id, flags } of result.faces) {
      const kept = this.#portraits.get(id);
      this.#portraits.delete(id);
      this.#portraits.set(id, kept?.isClear ? kept : { scene, isClear: !flags.length });
    }
    for (const id of [...this.#portraits.keys()].slice(0, -MOST_PEOPLE)) this.#portraits.delete(id);
  }

  async introduce(connection) {
    this.#ids = new Map();
    if (!this.#portraits.size) return;
    const recent = new Set([...this.#portraits.values()].reverse().map(({ scene }) => scene));
    const portraits = [...recent].slice(0, MOST_PORTRAITS_SHOWN).sort((a, b) => a.timestamp - b.timestamp);
    const scenes = [...new Set([...portraits, this.#latest])];
    for (const [index, { picture, faces }] of scenes.entries()) {
      const timestamp = this.#latest.timestamp - PORTRAIT_STEP_S * (scenes.length - 1 - index);
      let found = [];
      for (let look = 0; look < MOST_LOOKS && found.length < faces.length; look++) {
        found = (await connection.exchange({ type: "frame", timestamp }, picture)).faces ?? [];
      }
      for (const face of found) {
        const known = faces.find(({ box }) => overlap(box, face.box) > SAME_BOX_OVERLAP);
        if (!known) continue;
        this.#ids.delete(this.serviceId(known.id));
        this.#ids.set(face.id, known.id);
      }
    }
  }
}

/** Intersection over union. */
function overlap(a, b) {
  const [wide, high] = [0, 1].map((i) => Math.max(Math.min(a[i] + a[i + 2], b[i] + b[i + 2]) - Math.max(a[i], b[i]), 0));
  return (wide * high) / (a[2] * a[3] + b[2] * b[3] - wide * high);
}

// A worker, because on a page's own thread Chromium encodes only when it is idle.
const ENCODER = `
  const canvas = new OffscreenCanvas(1, 1);
  const context = canvas.getContext("2d", { alpha: false, willReadFrequently: true });
  onmessage = async ({ data: { picture, region = [0, 0, picture.width, picture.height], shrink = 1 } }) => {
    [canvas.width, canvas.height] = [region[2] / shrink, region[3] / shrink];
    context.imageSmoothingQuality = "high";
    context.drawImage(picture, ...region, 0, 0, canvas.width, canvas.height);
    const blob = await canvas.convertToBlob({ type: "image/jpeg", quality: ${JPEG_QUALITY} });
    const jpeg = await blob.arrayBuffer();
    postMessage({ picture, jpeg }, [picture, jpeg]);
  };`;
let encoderUrl;

/** Sends what a <video> shows, whenever the stream has room. */
class Watcher {
  #stream;
  #outlet;
  #video;
  #longestSidePx;
  #canvas = new OffscreenCanvas(1, 1);
  #encoder = new Worker((encoderUrl ??= URL.createObjectURL(new Blob([ENCODER], { type: "text/javascript" }))));
  #stopping = new AbortController();
  #callback;
  #zeroMs = null;
  #offsetS = 0;
  #shownTime = null;
  #isFresh = false;
  #isEncoding = false;
  #followsOn = false;
  #lastPicture = null;

  constructor(stream, outlet, video, longestSidePx) {
    this.#stream = stream;
    this.#outlet = outlet;
    this.#video = video;
    this.#longestSidePx = longestSidePx;
    const { signal } = this.#stopping;
    for (const name of ["pause", "seeked", "canplay"]) video.addEventListener(name, () => this.#offer(), { signal });
    for (const name of ["seeking", "emptied"]) video.addEventListener(name, () => (this.#followsOn = false), { signal });
    const onPresented = (nowMs, { mediaTime }) => {
      this.#callback = video.requestVideoFrameCallback(onPresented);
      this.#zeroMs ??= nowMs;
      // A camera may have no media time, and in Firefox that of a looping video runs on past its end.
      if (video.srcObject) this.#shownTime = (nowMs - this.#zeroMs) / 1000;
      else this.#shownTime = video.loop && video.duration ? mediaTime % video.duration : mediaTime;
      this.#isFresh = true;
      this.#offer({ isPresenting: true });
    };
    this.#callback = video.requestVideoFrameCallback(onPresented);
    if (video.paused && video.readyState >= video.HAVE_CURRENT_DATA && !video.srcObject) {
      this.#shownTime = video.currentTime; // It has been presented already.
      this.repeat();
    }
  }

  repeat() {
    this.#isFresh = this.#shownTime !== null;
    this.#offer();
  }

  stop() {
    this.#stopping.abort();
    this.#video.cancelVideoFrameCallback(this.#callback);
    this.#encoder.terminate();
  }

  /** While the video plays, a frame is sure to match its time only as it is presented. */
  async #offer({ isPresenting = false } = {}) {
    const { paused, seeking, readyState, videoWidth, HAVE_CURRENT_DATA } = this.#video;
    const isOnShow = ((paused && !seeking) || isPresenting) && readyState >= HAVE_CURRENT_DATA && videoWidth;
    const isWanted = this.#stream.hasRoom && this.#stream.status.state !== "refused" && !this.#stopping.signal.aborted;
    if (!this.#isFresh || !isOnShow || !isWanted || this.#isEncoding) return;
    this.#isFresh = false;
    this.#isEncoding = true;
    const { jpeg, plan, ...frame } = await this.#take().finally(() => (this.#isEncoding = false));
    const sending = this.#outlet.send(jpeg, this.#timestampOf(frame.mediaTime), frame, plan);
    this.#offer();
    const reply = await sending.catch(() => null); // The stream's status tells why.
    (reply?.type === "result" ? this.#lastPicture : frame.picture)?.close();
    if (reply?.type === "result") this.#lastPicture = frame.picture;
    if (reply?.type === "dropped" && plan.region) this.#isFresh = true; // The video may have paused on it.
    this.#offer();
  }

  async #take() {
    const [video, canvas] = [this.#video, this.#canvas];
    const [mediaTime, takenMs] = [this.#shownTime, performance.now()];
    const scale = Math.min(1, this.#longestSidePx / Math.max(video.videoWidth, video.videoHeight));
    canvas.width = Math.round(video.videoWidth * scale);
    canvas.height = Math.round(video.videoHeight * scale);
    canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
    const picture = canvas.transferToImageBitmap();
    const plan = this.#outlet.plan([picture.width, picture.height], this.#timestampOf(mediaTime), this.#followsOn && !video.paused);
    this.#followsOn = true;
    this.#encoder.postMessage({ picture, region: plan.region, shrink: plan.shrink }, [picture]);
    const { data } = await new Promise((resolve) => (this.#encoder.onmessage = resolve));
    return { mediaTime, takenMs, scale, plan, ...data };
  }

  /** To the service, winding back is a cut in a film that goes on, so it still knows who is who. */
  #timestampOf(mediaTime) {
    const { lastTimestamp } = this.#stream;
    if (mediaTime + this.#offsetS < lastTimestamp) this.#offsetS = lastTimestamp + REWIND_STEP_S - mediaTime;
    return mediaTime + this.#offsetS;
  }
}
