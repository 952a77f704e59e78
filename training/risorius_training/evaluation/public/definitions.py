"""What each score compares, and what OpenFace 2.2 reached on it (see docs/scoring.md)."""

from typing import NamedTuple


class Contrast(NamedTuple):
    """An AU that should be stronger in some expressions than in others."""

    au: str
    higher_in: tuple[str, ...]
    than_in: tuple[str, ...]
    openface: float | None = None


def _aus(*numbers: int) -> tuple[str, ...]:
    return tuple(f"AU{number:02}" for number in numbers)


OPENFACE_AUS = _aus(1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26, 45)
SCORED_AUS = _aus(1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 24, 25, 26, 27, 28, 45)
GROUP_AUS = _aus(1, 2, 4, 6, 7, 10, 12, 25, 26, 45)  # Common enough in every group.
SMILE_AU = "AU12"
CLIP_QUANTILE = 0.9

OPENFACE = {
    "smile": 0.978,
    "still_contrast": 0.73,
    "rest_level": 0.34,
    "clip_contrast": 0.80,
    "rated_intensity": 0.29,
}

SMILE = Contrast(SMILE_AU, ("smiling",), ("not smiling",), OPENFACE["smile"])

STILL_CONTRASTS = tuple(
    Contrast(au, (expression,), ("neutral",))
    for expression, aus in {
        "happiness": _aus(6, 12, 25),
        "surprise": _aus(1, 2, 5, 26),
        "anger": _aus(4, 7, 9, 10),
        "sadness": _aus(1, 4, 15, 17),
    }.items()
    for au in aus
)

CLIP_CONTRASTS = (
    Contrast("AU01", ("surprise",), ("happiness", "disgust", "anger"), 0.65),
    Contrast("AU02", ("surprise",), ("happiness", "disgust", "anger"), 0.79),
    Contrast("AU04", ("anger", "disgust", "sadness"), ("happiness", "surprise"), 0.75),
    Contrast("AU05", ("surprise", "fear"), ("happiness", "disgust", "sadness"), 0.83),
    Contrast("AU06", ("happiness",), ("surprise", "sadness"), 0.98),
    Contrast("AU07", ("disgust", "anger"), ("surprise",), 0.79),
    Contrast("AU09", ("disgust",), ("happiness", "surprise", "sadness"), 0.77),
    Contrast("AU10", ("disgust",), ("surprise", "sadness"), 0.78),
    Contrast("AU12", ("happiness",), ("anger", "sadness"), 0.98),
    Contrast("AU15", ("sadness",), ("happiness", "surprise"), 0.79),
    Contrast("AU17", ("sadness",), ("happiness", "surprise"), 0.73),
    Contrast("AU25", ("happiness", "surprise"), ("sadness",), 0.88),
    Contrast("AU26", ("surprise",), ("sadness", "anger"), 0.69),
)

# Within each expression, these AUs should follow the intensity that raters gave the clip.
RATED_PAIRS = (
    ("AU06", "happiness"),
    ("AU12", "happiness"),
    ("AU02", "surprise"),
    ("AU26", "surprise"),
    ("AU04", "disgust"),
    ("AU09", "disgust"),
)
