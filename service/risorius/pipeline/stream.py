"""A sequence of frames, with everything that is carried from one to the next."""

import math
from time import monotonic, perf_counter

from risorius.errors import BadBaseline, BadOption, BadTimestamp
from risorius.faces import FaceFinder, Tracker
from risorius.options import Options
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.face_state import FaceState
from risorius.pipeline.front_end import Observation, Picture, SeenFace, observe
from risorius.pipeline.model import Model
from risorius.results import FaceResult, Result


class Stream:
    """Made by `Analyzer.stream`. It stays usable after a `ClientError`."""

    def __init__(self, finder: FaceFinder, model: Model, options: Options, max_pixels: int) -> None:
        self.options = options
        self._finder = finder
        self._model = model
        self._max_pixels = max_pixels
        self._n_frames = 0
        self._clock_zero: float | None = None
        self.reset()

    def reset(self) -> None:
        """Forget faces, baselines and the last timestamp. Frame numbers go on."""
        self._tracker = Tracker(self._finder, self.options.max_faces)
        self._states: dict[int, FaceState] = {}
        self._baselines: dict[int | None, Baseline] = {}
        self._timestamp = -math.inf
        self._marking_s: float | None = None
        self._marking_until = -math.inf

    def process(self, picture: Picture, timestamp: float | None = None) -> Result:
        """Analyse the next frame, taken at `timestamp` seconds (by default, now)."""
        return self.measure(self.observe(picture, timestamp))

    def observe(self, picture: Picture, timestamp: float | None = None) -> Observation:
        frame = self._n_frames
        self._n_frames += 1
        timestamp = self._now() if timestamp is None else self._checked(timestamp)
        observation = observe(
            self._tracker,
            picture,
            frame,
            timestamp,
            self._max_pixels,
            with_hog=self._model.reads_hog,
        )
        self._timestamp = timestamp
        return observation

    def measure(self, observation: Observation) -> Result:
        started = perf_counter()
        for face_id in self._states.keys() - observation.remembered:
            del self._states[face_id]
            self._baselines.pop(face_id, None)
        if observation.faces and self._marking_s is not None:
            self._marking_until, self._marking_s = observation.timestamp + self._marking_s, None
        faces = [self._measure_face(face, observation.timestamp) for face in observation.faces]
        regression = perf_counter() - started
        decode, landmarks, features = observation.stages_s
        return {
            "type": "result",
            "frame": observation.frame,
            "timestamp": observation.timestamp,
            "faces": faces,
            "latency_ms": {
                "queue": 0.0,
                "decode": _ms(decode),
                "landmarks": _ms(landmarks),
                "features": _ms(features),
                "regression": _ms(regression),
                "total": _ms(decode + landmarks + features + regression),
            },
        }

    def calibrate(self, duration_s: float = 1.0) -> None:
        """Take the next frame with a face, and those within `duration_s` of it, as resting."""
        self._need_calibration()
        if not 0 <= duration_s < math.inf:
            raise BadOption(f"duration_s should be 0 or more seconds, got {duration_s!r}")
        self._marking_s = duration_s
        for state in self._states.values():
            state.calibration.begin_marking()

    def set_baseline(self, baseline: Baseline, face_id: int | None = None) -> None:
        """Measure one face against `baseline`; by default every face, now and later."""
        self._need_calibration()
        self._baselines[face_id] = baseline
        for known_id, state in self._states.items():
            if face_id in (None, known_id):
                state.calibration.use(baseline)

    def baseline(self, face_id: int | None = None) -> Baseline:
        """The baseline of one face; by default, of the only face that has one."""
        found = {
            known_id: state.calibration.baseline
            for known_id, state in self._states.items()
            if state.calibration.baseline and face_id in (None, known_id)
        }
        if len(found) > 1:
            raise BadBaseline(f"faces {sorted(found)} have baselines; name one by its face_id")
        baseline = next(iter(found.values()), self._baselines.get(face_id))
        if baseline is None:
            who = "no face in view has a" if face_id is None else f"face {face_id} has no"
            raise BadBaseline(f"{who} baseline; calibrate first")
        return baseline

    def _measure_face(self, face: SeenFace, timestamp: float) -> FaceResult:
        state = self._states.get(face.id)
        if state is None:
            state = self._states[face.id] = FaceState(self._model, self.options)
            if baseline := self._baselines.get(face.id, self._baselines.get(None)):
                state.calibration.use(baseline)
        if timestamp <= self._marking_until:
            state.calibration.mark(face)
        return state.measure(face, timestamp)

    def _need_calibration(self) -> None:
        if self.options.calibration == "off":
            raise BadOption("calibration is off; set it to neutral or auto to use a baseline")

    def _now(self) -> float:
        if self._clock_zero is None:
            self._clock_zero = monotonic()
        return max(round(monotonic() - self._clock_zero, 6), self._timestamp)

    def _checked(self, timestamp: float) -> float:
        if not math.isfinite(timestamp):
            raise BadTimestamp(f"timestamp should be a finite number of seconds, got {timestamp}")
        if timestamp < self._timestamp:
            raise BadTimestamp(
                f"timestamp {timestamp} runs backwards from {self._timestamp}; reset to start again"
            )
        return float(timestamp)


def _ms(seconds: float) -> float:
    return round(seconds * 1e6) / 1e3
