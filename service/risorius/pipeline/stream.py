"""A sequence of frames, with everything that is carried from one to the next."""

import math
from collections.abc import Sequence
from time import perf_counter

from risorius.decode.window import Picture
from risorius.errors import BadBaseline, BadOption, BadRegion, BadTimestamp
from risorius.faces import FaceFinder, Tracker
from risorius.options import FaceChoice, Options, parse_face
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.events import EventDetector
from risorius.pipeline.face_state import FaceState
from risorius.pipeline.front_end import Observation, SeenFace, observe
from risorius.pipeline.marking import Calibrated, Marking
from risorius.pipeline.model import Model
from risorius.pipeline.notices import Audience, baseline_unused, not_resting
from risorius.pipeline.owners import Owners
from risorius.pipeline.regions import wanted_region
from risorius.pipeline.resemblance import traits_in
from risorius.results import Event, FaceResult, Notice, Result


class Stream:
    """Made by `Analyzer.stream`. It stays usable after a `ClientError`."""

    def __init__(
        self, finder: FaceFinder, model: Model, options: Options, max_pixels: int, *, live: bool
    ) -> None:
        self._live = live
        self.options = options
        self._finder = finder
        self._model = model
        self._max_pixels = max_pixels
        self._n_frames = 0
        self._clock_zero: float | None = None
        self._detector = EventDetector()
        self._untold: list[Event] = []
        self.reset()

    def reset(self, first_face_id: int = 0) -> None:
        """Forget faces, baselines and the last timestamp. Frame numbers go on."""
        self._untold += self._detector.finish()
        self._tracker = Tracker(
            self._finder, self.options.max_faces, first_face_id, traits_in, live=self._live
        )
        self._states: dict[int, FaceState] = {}
        self._owners = Owners()
        self._audience = Audience(self.options.max_faces)
        self._marking: Marking | None = None
        self._calibrated: Calibrated | None = None
        self._last: Observation | None = None
        self._timestamp = -math.inf

    def process(
        self, picture: Picture, timestamp: float | None = None, region: Sequence[int] | None = None
    ) -> Result:
        """Analyse the next frame, taken at `timestamp` seconds (by default, now).

        With `region`, from an earlier result, `picture` shows only that part of the frame.
        """
        return self.measure(self.observe(picture, timestamp, region))

    def observe(
        self, picture: Picture, timestamp: float | None = None, region: Sequence[int] | None = None
    ) -> Observation:
        frame = self._n_frames
        self._n_frames += 1
        timestamp = self._now() if timestamp is None else self._checked(timestamp)
        if region is not None and not self.options.regions:
            raise BadRegion("this stream takes only whole frames; open it with regions=true")
        observation = observe(
            self._tracker,
            picture,
            frame,
            timestamp,
            self._max_pixels,
            with_hog=self._model.reads_hog,
            region=region,
        )
        if self.options.regions:
            observation.wanted = wanted_region(self._tracker, observation.size, timestamp)
        self._timestamp = timestamp
        return observation

    def measure(self, observation: Observation) -> Result:
        started = perf_counter()
        for face_id in self._states.keys() - observation.remembered:
            del self._states[face_id]
            self._owners.forget(face_id)
        self._last = observation
        notices = self._audience.notices(observation) + self._mark(observation)
        if not self._owners.see(observation):
            notices.append(baseline_unused())
        faces = [self._measure_face(face, observation) for face in observation.faces]
        events = self._events(observation, faces) if "events" in self.options.outputs else None
        regression = perf_counter() - started
        decode, landmarks, features = observation.stages_s
        result: Result = {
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
        if notices:
            result["notices"] = notices
        if events is not None:
            result["events"] = events
        if wanted := observation.wanted:
            result["region"], result["region_shrink"] = list(wanted.window), wanted.shrink
        elif self.options.regions:
            result["region"] = None
        return result

    def calibrate(self, duration_s: float = 1.0, face: FaceChoice | None = None) -> None:
        """Take the next frame with a face, and those within `duration_s` of it, as resting.

        Each face gets a baseline of its own, unless `face` chooses one.
        """
        self._need_calibration()
        if not 0 <= duration_s < math.inf:
            raise BadOption(f"duration_s should be 0 or more seconds, got {duration_s!r}")
        self._marking = Marking(self._model, duration_s, self._reachable(face))
        self._calibrated = None

    @property
    def calibrating(self) -> bool:
        return self._marking is not None

    def take_calibration(self) -> Calibrated | None:
        """What `calibrate` came to. It is given once, after the frame that ends it."""
        calibrated, self._calibrated = self._calibrated, None
        return calibrated

    def set_baseline(self, baseline: Baseline, face_id: FaceChoice | None = None) -> None:
        """Give `baseline` to the chosen face; by default to the one that resembles it."""
        self._need_calibration()
        self._owners.give(baseline, self._reachable(face_id))
        if face_id is None:
            self._tracker.wanted = self._owners.sought()

    def give(self, baseline: Baseline, face: SeenFace) -> None:
        """As `set_baseline`, for a face about to be measured, while `observe` is frames ahead."""
        self._need_calibration()
        self._owners.give(baseline, face.id)

    def check_baselines(self) -> None:
        """Raise `BadBaseline` if faces were seen, and a baseline has gone to none of them."""
        if self._owners.has_unclaimed():
            raise BadBaseline(baseline_unused()["message"])

    def baseline(self, face_id: FaceChoice | None = None) -> Baseline:
        """The baseline of one face; by default, of the only face that has one."""
        found = {
            known_id: baseline
            for known_id in self._states.keys() | self._owners.ids()
            if (baseline := self._given(known_id) or self._learned(known_id))
        }
        last = self._last
        if face_id is not None:
            choice = parse_face(face_id)
            chosen = last.choose(choice) if last and isinstance(choice, str) else choice
            if not isinstance(chosen, int) or chosen not in found:
                raise BadBaseline(f"face {face_id} has no baseline; calibrate first")
            return found[chosen]
        in_view = {face.id for face in last.faces} & found.keys() if last else set()
        ids = sorted(in_view or found)
        if len(ids) > 1:
            raise BadBaseline(f"faces {ids} have baselines; name one by its face_id")
        baseline = found[ids[0]] if ids else self._owners.latest()
        if baseline is None:
            raise BadBaseline("no face in view has a baseline; calibrate first")
        return baseline

    def _mark(self, observation: Observation) -> list[Notice]:
        calibrated = self._marking.add(observation) if self._marking else None
        if calibrated is None:
            return []
        self._marking, self._calibrated = None, calibrated
        for face_id, baseline in calibrated.baselines.items():
            self._owners.give(baseline, face_id)
        return [not_resting(face_id, reason) for face_id, reason in calibrated.refused.items()]

    def _events(self, observation: Observation, faces: list[FaceResult]) -> list[Event]:
        untold, self._untold = self._untold, []
        return untold + self._detector.update(observation.timestamp, faces)

    def _given(self, face_id: int) -> Baseline | None:
        marked = self._marking.so_far(face_id) if self._marking else None
        return marked or self._owners.baseline_of(face_id)

    def _learned(self, face_id: int) -> Baseline | None:
        return self._states[face_id].calibration.baseline if face_id in self._states else None

    def _measure_face(self, face: SeenFace, observation: Observation) -> FaceResult:
        state = self._states.get(face.id)
        if state is None:
            state = self._states[face.id] = FaceState(self._model, self.options)
        state.calibration.use(self._given(face.id))
        return state.measure(face, observation.timestamp, observation.size)

    def _reachable(self, face: FaceChoice | None) -> FaceChoice | None:
        """An id must be remembered, or be among the next to be given."""
        choice = None if face is None else parse_face(face)
        tracker = self._tracker
        coming = range(tracker.next_id, tracker.next_id + self.options.max_faces)
        if isinstance(choice, int) and choice not in tracker.remembered and choice not in coming:
            raise BadBaseline(f"this stream follows no face {choice}")
        return choice

    def _need_calibration(self) -> None:
        if self.options.calibration == "off":
            raise BadOption("calibration is off; set it to neutral or auto to use a baseline")

    def _now(self) -> float:
        if self._clock_zero is None:
            self._clock_zero = perf_counter()
        return max(round(perf_counter() - self._clock_zero, 6), self._timestamp)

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
