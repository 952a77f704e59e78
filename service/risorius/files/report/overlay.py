"""Pictures with the faces marked and their AUs beside them."""

from pathlib import Path

import cv2
import numpy as np

from risorius.arrays import Image
from risorius.aus import AU_NAMES, MAX_INTENSITY
from risorius.faces.points import IBUG_68
from risorius.files.analysis import FileResult
from risorius.pipeline.events import PRESENT
from risorius.results import FaceResult

_MAX_SIDE, _MIN_HEIGHT = 1280, 480
_NAMES_WIDTH, _BARS_WIDTH, _MAX_BARS = 200, 110, 4
_TOP, _MAX_ROW = 34, 26
_PANEL, _TRACK, _TEXT, _FAINT = (32, 26, 22), (62, 52, 46), (240, 234, 230), (170, 156, 146)
_COLOURS = ((255, 178, 96), (80, 170, 250), (140, 220, 110), (220, 140, 240))
# OpenCV 5 draws a narrower typeface under this name.
_FONT = cv2.FONT_HERSHEY_SIMPLEX, 0.42 if cv2.__version__.startswith("4.") else 0.48

Colour = tuple[int, int, int]


class Overlay:
    """Draws on a canvas of one size: the picture, fitted into `size`, with a panel on its right."""

    def __init__(self, size: list[int], targets: tuple[str, ...], max_faces: int) -> None:
        scale = min(max(1.0, _MIN_HEIGHT / size[1]), _MAX_SIDE / max(size))
        self._width, height = (2 * max(round(side * scale / 2), 1) for side in size)
        height = max(height, _MIN_HEIGHT)
        self._targets = targets
        self._n_bars = min(max_faces, _MAX_BARS)
        self._row = min((height - _TOP - 6) / len(targets), _MAX_ROW)
        self.size = self._width + _NAMES_WIDTH + self._n_bars * _BARS_WIDTH, height
        self._blank = np.full((height, self.size[0], 3), _PANEL, np.uint8)
        for row, au in enumerate(targets):
            _write(self._blank, au, self._width + 12, self._y(row) + 11, _TEXT)
            _write(self._blank, AU_NAMES.get(au, ""), self._width + 54, self._y(row) + 11, _FAINT)
            for column in range(self._n_bars):
                self._bar(self._blank, row, column, MAX_INTENSITY, _TRACK)

    def paint(self, image: Image, result: FileResult) -> Image:
        canvas = self._blank.copy()
        scale = min(self._width / image.shape[1], len(canvas) / len(image))
        width, height = (max(int(side * scale), 1) for side in image.shape[1::-1])
        view = canvas[:height, :width]
        view[:] = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
        caption = f"{result['timestamp']:.2f} s   frame {result['frame']}"
        _write(canvas, caption, self._width + 12, 20, _FAINT)
        for column, face in enumerate(result["faces"]):
            colour = _COLOURS[face["id"] % len(_COLOURS)]
            _mark(view, face, scale, colour)
            if column < self._n_bars:
                self._bars(canvas, column, face, colour)
        if not result["faces"]:
            _write(canvas, "no face", self._x(0), 20, _TEXT)
        return canvas

    def _bars(self, canvas: Image, column: int, face: FaceResult, colour: Colour) -> None:
        _write(canvas, f"face {face['id']}", self._x(column), 20, colour)
        for row, au in enumerate(self._targets):
            value = face["aus"][au]
            self._bar(canvas, row, column, value, colour if value >= PRESENT else _FAINT)

    def _bar(self, canvas: Image, row: int, column: int, value: float, colour: Colour) -> None:
        x, y = self._x(column), self._y(row)
        canvas[y + 1 : y + 12, x : x + round((_BARS_WIDTH - 12) * value / MAX_INTENSITY)] = colour

    def _x(self, column: int) -> int:
        return self._width + _NAMES_WIDTH + column * _BARS_WIDTH

    def _y(self, row: int) -> int:
        return _TOP + round(row * self._row)


def annotate_photo(
    folder: Path, targets: tuple[str, ...], max_faces: int, image: Image, result: FileResult
) -> None:
    canvas = Overlay(result["size"], targets, max_faces).paint(image, result)
    folder.mkdir(exist_ok=True)
    (folder / annotated_name(result["source"])).write_bytes(
        cv2.imencode(".jpg", canvas)[1].tobytes()
    )


def annotated_name(photo: str) -> str:
    return f"{Path(photo).name}.jpg"


def _mark(view: Image, face: FaceResult, scale: float, colour: Colour) -> None:
    x, y, width, height = (round(value * scale) for value in face["box"])
    cv2.rectangle(view, (x, y), (x + width, y + height), colour, 1)
    landmarks = face["landmarks"]
    for i in IBUG_68:
        point = round(landmarks[i][0] * scale * 16), round(landmarks[i][1] * scale * 16)
        cv2.circle(view, point, min(max(width // 8, 8), 28), colour, -1, cv2.LINE_AA, 4)
    label = "  ".join([str(face["id"]), *(flag.replace("_", " ") for flag in face["flags"])])
    left, top = max(x, 0), max(y - 18, 0)
    view[top : top + 18, left : left + cv2.getTextSize(label, *_FONT, 1)[0][0] + 10] = colour
    _write(view, label, left + 5, top + 14, _PANEL)


def _write(canvas: Image, text: str, x: int, y: int, colour: Colour) -> None:
    cv2.putText(canvas, text, (x, y), *_FONT, colour, 1, cv2.LINE_AA)
