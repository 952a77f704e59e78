"""Results as a table: a row for each face, and one for each frame that has none."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple, Protocol

from pydantic_core import to_json

from risorius.arkit import BLENDSHAPES
from risorius.faces.points import N_LANDMARKS
from risorius.files.analysis import FileResult
from risorius.options import Output
from risorius.pipeline.model import Model
from risorius.results import FaceResult

UNREADABLE = "unreadable"


class TableRow(NamedTuple):
    """A face's numbers can run to thousands, so they are never handled one by one."""

    before: list[Any]
    numbers: list[float] | None  # None without a face.
    after: tuple[str, ...] = ()


class TableLayout(Protocol):
    columns: dict[str, type]
    n_numbers: int

    def rows(self, result: FileResult) -> Iterator[TableRow]: ...

    def text(self, numbers: list[float]) -> bytes:
        """With commas between."""


class Group(NamedTuple):
    """Columns of numbers, and how to take them from a face."""

    names: list[str]
    values: Callable[[Any], Iterable[float]]


class Columns:
    """Risorius's own layout."""

    def __init__(self, model: Model, outputs: Sequence[Output]) -> None:
        self._groups = [
            _named("pose", ("yaw", "pitch", "roll"), "pose_{}"),
            _named("aus", model.targets, "{}_r"),
            *output_groups(model, outputs),
        ]
        self.n_numbers = sum(len(group.names) for group in self._groups)
        self.columns: dict[str, type] = {
            "source": str,
            "frame": int,
            "face_id": int,
            "timestamp": float,
            "confidence": float,
            "success": int,
            "calibrated": int,
            "flags": str,
            **dict.fromkeys(("box_x", "box_y", "box_width", "box_height"), int),
            **{name: float for group in self._groups for name in group.names},
        }

    def rows(self, result: FileResult) -> Iterator[TableRow]:
        source, frame, timestamp = result["source"], result["frame"], result["timestamp"]
        for face in result["faces"]:
            flags = " ".join(face["flags"])
            first = [source, frame, face["id"], timestamp, face["confidence"], 1]
            first += [int(face["calibrated"]), flags, *face["box"]]
            yield TableRow(first, values(self._groups, face))
        if not result["faces"]:
            fault = UNREADABLE if result["type"] == "error" else None
            yield TableRow(
                [source, frame, None, timestamp, None, 0, None, fault, *[None] * 4], None
            )

    def text(self, numbers: list[float]) -> bytes:
        return shortest(numbers)


class WithEvents:
    """A layout with one more column: the events of the row's face, such as `0:au_began:AU12`.

    Those of a face that is no longer in view go in the frame's first row.
    """

    def __init__(self, layout: TableLayout) -> None:
        self._layout = layout
        self.columns = layout.columns | {"events": str}
        self.n_numbers = layout.n_numbers

    def rows(self, result: FileResult) -> Iterator[TableRow]:
        rows = list(self._layout.rows(result))
        places = {face["id"]: place for place, face in enumerate(result["faces"])}
        words: list[list[str]] = [[] for _ in rows]
        for event in result.get("events", ()):
            au = f":{event['au']}" if event["type"].startswith("au_") else ""
            words[places.get(event["face_id"], 0)].append(f"{event['face_id']}:{event['type']}{au}")
        for row, own in zip(rows, words, strict=True):
            yield row._replace(after=(*row.after, " ".join(own)))

    def text(self, numbers: list[float]) -> bytes:
        return self._layout.text(numbers)


def output_groups(model: Model, outputs: Sequence[Output]) -> list[Group]:
    sides = [(name, side) for name in model.sided for side in ("left", "right")]
    groups = {
        "sides": Group(
            [f"{name}_{side}" for name, side in sides],
            lambda face: [face["sides"][name][side] for name, side in sides],
        ),
        "gaze": _named("gaze", ("yaw", "pitch"), "gaze_{}"),
        "affect": _named("affect", ("valence", "arousal"), "{}"),
        "expression": _named(
            "expression", model.temporal.classes if model.temporal else (), "expression_{}"
        ),
        "coefficients": _named("coefficients", model.coefficients, "coefficient_{}"),
        "blendshapes": _named("blendshapes", BLENDSHAPES, "blendshape_{}"),
        "transform": Group(
            [f"transform_{row}{column}" for row in range(4) for column in range(4)],
            lambda face: chain(*face["transform"]),
        ),
        "landmarks": Group(
            [f"landmark_{axis}_{i}" for axis in "xyz" for i in range(N_LANDMARKS)],
            lambda face: chain(*(map(itemgetter(axis), face["landmarks"]) for axis in range(3))),
        ),
    }
    return [group for output, group in groups.items() if output in outputs]


def values(groups: Iterable[Group], face: FaceResult) -> list[float]:
    numbers: list[float] = []
    for group in groups:
        numbers += group.values(face)
    return numbers


def shortest(numbers: list[float]) -> bytes:
    """Each as Python would print it, in a fraction of the time."""
    return to_json(numbers)[1:-1]


def _named(output: str, keys: Sequence[str], pattern: str) -> Group:
    return Group([pattern.format(key) for key in keys], lambda face: map(face[output].get, keys))
