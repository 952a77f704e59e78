// The Risorius client, for browsers and Node. Names in snake case are the protocol's own.

/** The bytes of a JPEG or another picture file. */
export type Picture = Blob | ArrayBuffer | ArrayBufferView;
/** Data that JSON can save. It describes a person's face: keep it as you would their photo. */
export type Baseline = Record<string, unknown>;
/** The id of a face that has been seen, or a place in the picture. */
export type FaceChoice = number | "left" | "right" | "top" | "bottom" | "middle" | "largest";

export type Output =
  | "aus" | "sides" | "landmarks" | "gaze" | "coefficients" | "affect" | "expression"
  | "blendshapes" | "transform" | "events";

export interface Options {
  max_faces?: number;
  outputs?: Output[];
  calibration?: "off" | "neutral" | "auto";
  smoothing?: boolean;
  /** Whether `watch` sends only the part of a frame that the service needs. By default it does, when live. */
  regions?: boolean;
}

export type Flag =
  | "too_small" | "turned_away" | "too_dark" | "too_bright" | "blurred" | "out_of_frame" | "covered"
  | "out_of_region" | "unfamiliar";

type Sided<Name extends string> = `${Name}Left` | `${Name}Right`;

/** ARKit's 52 names. Left and right are the subject's own. */
export type Blendshape =
  | Sided<
      | "browDown" | "browOuterUp" | "cheekSquint" | "eyeBlink" | "eyeLookDown" | "eyeLookIn"
      | "eyeLookOut" | "eyeLookUp" | "eyeSquint" | "eyeWide" | "jaw" | "mouth" | "mouthDimple"
      | "mouthFrown" | "mouthLowerDown" | "mouthPress" | "mouthSmile" | "mouthStretch"
      | "mouthUpperUp" | "noseSneer"
    >
  | "browInnerUp" | "cheekPuff" | "jawForward" | "jawOpen" | "mouthClose" | "mouthFunnel"
  | "mouthPucker" | "mouthRollLower" | "mouthRollUpper" | "mouthShrugLower" | "mouthShrugUpper"
  | "tongueOut";

type Row = [number, number, number, number];

export interface Face {
  id: number;
  /** x, y, width and height, in the pixels of the picture that was sent. */
  box: Row;
  confidence: number;
  /** Degrees. Positive: yaw to the picture's right, pitch up, roll clockwise. */
  pose: { yaw: number; pitch: number; roll: number };
  /** From 0 to 5, under names such as "AU12". */
  aus: Record<string, number>;
  calibrated: boolean;
  /** With any of these, the values should not be trusted. */
  flags: Flag[];
  sides?: Record<string, { left: number; right: number }>;
  landmarks?: [number, number, number][];
  gaze?: { yaw: number; pitch: number };
  coefficients?: Record<string, number>;
  affect?: { valence: number; arousal: number };
  expression?: Record<string, number>;
  blendshapes?: Record<Blendshape, number>;
  /** Rows. From the head's space to the camera's: x right, y up, z to the viewer, in centimetres. */
  transform?: [Row, Row, Row, Row];
}

export interface Notice {
  code: "more_faces" | "person_changed" | "no_face" | "baseline_unused" | "not_resting";
  message: string;
  count?: number;
  face_id?: number;
  previous_id?: number;
  min_eye_span_px?: number;
}

export interface FaceEvent {
  type: "face_arrived" | "face_left" | "au_began" | "au_ended" | "blink";
  face_id: number;
  onset: number;
  au?: string;
  apex?: number;
  peak?: number;
  offset?: number;
  whole?: boolean;
}

export interface Result {
  type: "result";
  frame: number;
  timestamp: number;
  faces: Face[];
  latency_ms: Record<"queue" | "decode" | "landmarks" | "features" | "regression" | "total", number>;
  notices?: Notice[];
  events?: FaceEvent[];
  /** With `regions`: the x, y, width and height that the next frame needs, or null for all of it. */
  region?: [number, number, number, number] | null;
  region_shrink?: number;
}

export interface Dropped {
  type: "dropped";
  frame: number;
  timestamp: number;
}

export interface ErrorReply {
  type: "error";
  code: string;
  message: string;
  frame?: number;
}

export interface Limits {
  max_frame_bytes: number;
  max_pixels: number;
  max_faces: number;
  idle_timeout_s: number;
}

export interface ModelInfo {
  id: string;
  targets: string[];
  names: Record<string, string>;
  outputs: Output[];
  /** Those that the model has, and the service's operator forbids. */
  forbidden_outputs: Output[];
  card: Record<string, unknown>;
  version: string;
  limits: Limits;
}

export interface Ready {
  type: "ready";
  mode: "live" | "lossless";
  model: string;
  targets: string[];
  options: Required<Options>;
  limits: Limits;
}

export interface Status {
  /** In "silent", "starting", "full" and "down" it keeps trying; in "refused" it waits for `configure`. */
  state: "idle" | "connecting" | "live" | "silent" | "starting" | "full" | "down" | "refused" | "closed";
  error?: ServiceError;
}

/** A frame that `watch` took. */
export interface WatchedFrame {
  /** The whole frame that was analysed. It can be drawn until the next result comes. */
  picture: ImageBitmap;
  /** The picture's size over the video's. */
  scale: number;
  /** Seconds into the video. Unlike a result's `timestamp`, it goes back when the video does. */
  mediaTime: number;
  /** By `performance.now()`. */
  takenMs: number;
}

export class ServiceError extends Error {
  /** One of the protocol's codes, or "connection_failed", "silent", "interrupted" or "closed". */
  code: string;
  constructor(code: string, message: string);
}

export interface Stream<Context = WatchedFrame> {
  readonly status: Status;
  /** The service's greeting on the latest connection. */
  readonly ready: Ready | null;
  /** Whether a frame would go out without waiting for a reply. If not, do not encode one. */
  readonly hasRoom: boolean;
  readonly lastTimestamp: number;
  /** Those that are restored on every new connection. */
  readonly baselines: Baseline[];

  /** Each returns a function that removes the listener. */
  on(type: "result", listener: (result: Result, context: Context) => void): () => void;
  on(type: "error", listener: (error: ErrorReply, context?: Context) => void): () => void;
  on(type: "status", listener: (status: Status) => void): () => void;

  /** Sends the frames of a <video> as they are shown, until the returned function is called. */
  watch(video: HTMLVideoElement, options?: { longestSidePx?: number }): () => void;
  /**
   * Sends a frame taken at `timestamp` seconds (by default, now). One that has to wait is dropped
   * when a newer one comes, so await each reply to lose none. `context` is passed to the listeners.
   */
  send(picture: Picture, timestamp?: number, context?: Context): Promise<Result | Dropped | ErrorReply>;

  /** Takes the coming frames as resting. Gives, by face id, the new baselines and why others got none. */
  calibrate(options?: { duration_s?: number; face_id?: FaceChoice; signal?: AbortSignal }): Promise<{
    baselines: Map<number, Baseline>;
    refused: Map<number, string>;
  }>;
  /** Without `face`, the baseline goes to the face that resembles it, now or later. */
  setBaseline(baseline: Baseline, face?: FaceChoice): Promise<void>;
  baseline(face?: FaceChoice): Promise<Baseline>;
  clearBaselines(): void;

  /** Changes these options, and keeps the others, the faces' ids and the baselines. */
  configure(options?: Options): void;
  close(): void;
}

export class Client {
  readonly url: string;
  apiKey: string;

  constructor(
    url?: string | URL,
    options?: {
      apiKey?: string;
      /** How long a stream keeps trying before what waits is rejected. By default, 30 seconds. */
      retryS?: number;
      /** Before Node 22, the class of the `ws` package. */
      WebSocket?: new (url: string, protocols: string[]) => unknown;
    },
  );

  model(): Promise<ModelInfo>;
  analyze(picture: Picture, options?: Options & { baseline?: Baseline; baseline_face?: FaceChoice }): Promise<Result>;
  /** The baseline of a resting photo. */
  baseline(picture: Picture, options?: { face?: FaceChoice }): Promise<Baseline>;
  /** A tracked sequence. It connects when there is something to send. */
  stream<Context = WatchedFrame>(options?: Options): Stream<Context>;
}
