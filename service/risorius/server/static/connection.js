// One stream to the service. It opens when there are frames to send, and again after any close.

const MAX_IN_FLIGHT = 2;
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 5000;

export class Connection {
  #socket = null;
  #ready = false;
  #inFlight = [];
  #lastTimestamp = -Infinity;
  #failures = 0;
  #retry = null;
  #listener;

  key = "";
  query = {};
  baseline = null; // Given to each new stream, and again after each reset.

  /** `listener` has ready(), reply(message, frame), restarted() and lost(wasRefused). */
  constructor(listener) {
    this.#listener = listener;
  }

  get hasRoom() {
    return this.#ready && this.#inFlight.length < MAX_IN_FLIGHT;
  }

  open() {
    if (this.#socket || this.#retry) return;
    const url = new URL(`v1/stream?${new URLSearchParams(this.query)}`, document.baseURI);
    url.protocol = url.protocol.replace("http", "ws");
    this.#socket = new WebSocket(url, this.key ? ["risorius", `key.${this.key}`] : []);
    this.#socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    this.#socket.onclose = () => this.#lose();
  }

  close() {
    clearTimeout(this.#retry);
    this.#retry = null;
    if (this.#socket) {
      this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
    }
    this.#socket = null;
    this.#ready = false;
    this.#lastTimestamp = -Infinity;
    for (const frame of this.#inFlight.splice(0)) frame.picture.close();
    this.#listener.restarted();
  }

  send(frame) {
    if (!this.#ready) return frame.picture.close();
    if (frame.timestamp < this.#lastTimestamp) this.reset();
    this.#lastTimestamp = frame.timestamp;
    this.command({ type: "frame", timestamp: frame.timestamp });
    this.#socket.send(frame.jpeg);
    this.#inFlight.push(frame);
  }

  command(message) {
    if (this.#ready) this.#socket.send(JSON.stringify(message));
  }

  reset() {
    this.command({ type: "reset" });
    this.#restoreBaseline();
    this.#listener.restarted();
  }

  #restoreBaseline() {
    if (this.baseline) this.command({ type: "set_baseline", baseline: this.baseline });
  }

  #receive(message) {
    if (message.type === "ready") {
      this.#ready = true;
      this.#failures = 0;
      this.#restoreBaseline();
      this.#listener.ready(message);
    } else if (message.code === "idle_timeout") {
      this.close();
    } else {
      // Every frame gets one reply, in order.
      const frame = Number.isInteger(message.frame) ? this.#inFlight.shift() : null;
      this.#listener.reply(message, frame);
    }
  }

  #lose() {
    const wasRefused = !this.#ready;
    this.close();
    // Jittered, so that the pages of a restarted service do not all return at once.
    const waitMs = Math.min(FIRST_WAIT_MS * 2 ** this.#failures++, LONGEST_WAIT_MS);
    this.#retry = setTimeout(() => {
      this.#retry = null;
      this.open();
    }, waitMs * (0.5 + Math.random() / 2));
    this.#listener.lost(wasRefused);
  }
}
