"""The baseline of one person who sits at rest for a clip or for photos."""

from collections import Counter
from collections.abc import Iterable

from risorius.decode.window import Picture
from risorius.errors import BadBaseline
from risorius.options import PLACES, FaceChoice
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.front_end import Observation, SeenFace
from risorius.pipeline.marking import ClaimedRest
from risorius.pipeline.model import Model
from risorius.pipeline.stream import Stream

_GLIMPSE = 0.2  # Whoever is in a smaller share of the frames than this only passed by.
_BACKGROUND = (
    0.3  # Nor is a face the sitter's if it has less than this share of the largest's size.
)


def resting_baseline(
    model: Model,
    stream: Stream,
    frames: Iterable[tuple[Picture, float | None]],
    choice: FaceChoice | None,
) -> Baseline:
    rests: dict[int, ClaimedRest] = {}
    counts: Counter[int] = Counter()
    saw_faces = False
    for picture, timestamp in frames:
        seen = _photo(stream, picture) if timestamp is None else stream.observe(picture, timestamp)
        saw_faces |= bool(seen.faces)
        chosen = None if choice is None else seen.choose(choice)
        if timestamp is not None and chosen is not None:
            choice = chosen  # In a clip, a place means whoever is there first.
        faces = _sitters(seen) if choice is None else [f for f in seen.faces if f.id == chosen]
        if timestamp is None and len(faces) > 1:
            raise _several(len(faces))
        for face in faces:
            person = 0 if timestamp is None else face.id
            if person not in rests:
                rests[person] = ClaimedRest(model)
            rests[person].add(face)
            counts[person] += 1
    if not counts:
        which = f" as {choice!r}" if saw_faces else ""
        raise BadBaseline(f"no face was found{which} to take a baseline from")
    people = [person for person, n in counts.items() if n >= _GLIMPSE * max(counts.values())]
    if len(people) > 1:
        raise _several(len(people))
    baseline = rests[people[0]].baseline()
    if baseline is None:
        raise BadBaseline(rests[people[0]].refusal())
    return baseline


def _sitters(seen: Observation) -> list[SeenFace]:
    largest = max((face.box[3] for face in seen.faces), default=0)
    return [face for face in seen.faces if face.box[3] >= _BACKGROUND * largest]


def _photo(stream: Stream, picture: Picture) -> Observation:
    stream.reset()
    first = stream.observe(picture, 0.0)
    # Seen a second time, a face is cropped as it will be while it is tracked.
    return stream.observe(picture, 0.0) if first.faces else first


def _several(count: int) -> BadBaseline:
    return BadBaseline(
        f"there are {count} faces, and a baseline is one person's; choose one with face (--face): "
        f"{', '.join(PLACES)} or an id"
    )
