"""A frame's result. These are plain dicts of plain values: what Python gets is what is sent."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12.

Flag = Literal[
    "too_small",
    "turned_away",
    "too_dark",
    "too_bright",
    "blurred",
    "out_of_frame",
    "out_of_region",
    "covered",
    "unfamiliar",
]
Region = list[int]  # x, y, width and height, in the whole frame's pixels.


class Pose(TypedDict):
    """Degrees. Positive: yaw to the picture's right, pitch up, roll clockwise in the picture."""

    yaw: float
    pitch: float
    roll: float


class Gaze(TypedDict):
    """Degrees from the line to the camera. Positive: yaw to the picture's right, pitch up."""

    yaw: float
    pitch: float


class Sides(TypedDict):
    """Intensities on the subject's own left and right."""

    left: float
    right: float


class Affect(TypedDict):
    """Each from -1 to 1."""

    valence: float
    arousal: float


class FaceResult(TypedDict):
    """`box` is x, y, width, height and `landmarks` are 478 x, y, z, all in pixels."""

    id: int
    box: list[int]
    confidence: float
    pose: Pose
    aus: dict[str, float]
    calibrated: bool
    flags: list[Flag]
    sides: NotRequired[dict[str, Sides]]
    landmarks: NotRequired[list[list[float]]]
    gaze: NotRequired[Gaze]
    coefficients: NotRequired[dict[str, float]]
    affect: NotRequired[Affect]
    expression: NotRequired[dict[str, float]]
    blendshapes: NotRequired[dict[str, float]]
    transform: NotRequired[list[list[float]]]


class Latency(TypedDict):
    """Milliseconds in each stage."""

    queue: float
    decode: float
    landmarks: float
    features: float
    regression: float
    total: float


class Notice(TypedDict):
    """What a person should be told about a frame. `message` says it in a sentence."""

    code: Literal[
        "more_faces",
        "person_changed",
        "no_face",
        "baseline_unused",
        "not_resting",
    ]
    message: str
    count: NotRequired[int]
    face_id: NotRequired[int]
    previous_id: NotRequired[int]
    min_eye_span_px: NotRequired[int]


class Event(TypedDict):
    """Times are the frames' timestamps. An `offset` is the first frame after the episode."""

    type: Literal["face_arrived", "face_left", "au_began", "au_ended", "blink"]
    face_id: int
    onset: float
    au: NotRequired[str]
    apex: NotRequired[float]
    peak: NotRequired[float]
    offset: NotRequired[float]
    whole: NotRequired[bool]  # Whether both ends were seen. If not, they are those of what was.


class Result(TypedDict):
    type: Literal["result"]
    frame: int
    timestamp: float
    faces: list[FaceResult]
    latency_ms: Latency
    notices: NotRequired[list[Notice]]
    events: NotRequired[list[Event]]
    region: NotRequired[Region | None]  # What is needed of the next frame. None: all of it.
    region_shrink: NotRequired[int]  # How many times smaller that may be sent.
