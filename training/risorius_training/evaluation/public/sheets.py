"""Contact sheets for each AU: the faces that it ranks high and low, and its worst errors."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd

from risorius.arrays import Image
from risorius.aus import AU_NAMES
from risorius_training.corpora.extraction import Footage, source_frames
from risorius_training.evaluation.public.labelled import KINDS, Judged
from risorius_training.evaluation.public.measuring import BOX, MeasuredSet

_TILE_PX, _CAPTION_PX, _HEADING_PX, _GAP_PX = 128, 18, 26, 8
_ROWS, _COLUMNS = 2, 3  # Of tiles, for one set in one band.
_MARGIN = 1.15
_PAPER, _INK = 245, (30, 30, 30)


class _Pick(NamedTuple):
    path: Path
    frame: int
    box: tuple[int, ...]
    caption: str


_Picks = dict[str, dict[str, dict[str, list[_Pick]]]]  # By AU, set and band.
_Tiles = dict[tuple[Path, int], Image]


def draw_sheets(sets: dict[str, MeasuredSet]) -> Iterator[Image]:
    picks: _Picks = defaultdict(dict)
    for name, own in sets.items():
        for au in own.aus:
            faces = own.faces[["file", "frame", *BOX, au]].join(own.files, on="file")
            faces["caption"] = faces[au].map("{:.2f} ".format).astype(str) + faces["expression"]
            middle = (faces[au] - faces[au].median()).abs()
            orders = {"highest": -faces[au], "middle": middle, "lowest": faces[au]}
            picks[au][name] = {band: _first(faces, order) for band, order in orders.items()}
    return _draw(picks)


def draw_errors(judged: dict[str, Judged]) -> Iterator[Image]:
    picks: _Picks = defaultdict(dict)
    for kind in filter(judged.__contains__, KINDS.values()):
        labels, found = judged[kind].labels, judged[kind].found
        for au in filter(found.__contains__, AU_NAMES):
            captions = [*map("{:.1f}, labelled {:g}".format, found[au], labels[au])]
            faces = found[["path", "frame", *BOX]].assign(person=labels["person"], caption=captions)
            errors = (found[au] - labels[au]).dropna()
            picks[au][kind] = {"too low": _first(faces, errors), "too high": _first(faces, -errors)}
    return _draw(picks)


def _draw(picks: _Picks) -> Iterator[Image]:
    """One sheet for each AU, with the sets side by side."""
    every = (band for sets in picks.values() for bands in sets.values() for band in bands.values())
    tiles = _cut_tiles([pick for band in every for pick in band])
    for au, sets in picks.items():
        columns = [
            np.vstack([_block(f"{name}: {band}", own, tiles) for band, own in bands.items()])
            for name, bands in sets.items()
        ]
        sheet = np.hstack(columns)
        yield np.vstack(
            [_label(f"{au} {AU_NAMES.get(au, '')}", sheet.shape[1], _HEADING_PX + 8), sheet]
        )


def _first(faces: pd.DataFrame, order: pd.Series) -> list[_Pick]:
    """At most one face of a person, or a clip's neighbouring frames would fill the band."""
    rows = faces.loc[order.sort_values(kind="stable").index].drop_duplicates("person")
    return [
        _Pick(row["path"], row["frame"], tuple(row[side] for side in BOX), row["caption"])
        for row in rows.head(_ROWS * _COLUMNS).to_dict("records")
    ]


def _cut_tiles(picks: list[_Pick]) -> _Tiles:
    """Decode each file once, and only as far as its last wanted frame."""
    wanted: dict[Path, dict[int, tuple[int, ...]]] = defaultdict(dict)
    for pick in picks:
        wanted[pick.path][pick.frame] = pick.box
    return {
        (path, frame): _crop(image, boxes[frame])
        for path, boxes in wanted.items()
        for frame, (_, image) in enumerate(islice(source_frames(Footage(path)), max(boxes) + 1))
        if frame in boxes
    }


def _crop(image: Image, box: tuple[int, ...]) -> Image:
    x, y, width, height = box
    side = round(max(width, height, 1) * _MARGIN)
    square = cv2.getRectSubPix(image, (side, side), (x + width / 2, y + height / 2))
    method = cv2.INTER_AREA if side > _TILE_PX else cv2.INTER_CUBIC
    return cv2.resize(square, (_TILE_PX, _TILE_PX), interpolation=method)


def _block(heading: str, picks: list[_Pick], tiles: _Tiles) -> Image:
    cell_px = _TILE_PX + _CAPTION_PX
    block = np.full((_ROWS * cell_px, _COLUMNS * _TILE_PX + _GAP_PX, 3), _PAPER, np.uint8)
    for place, pick in enumerate(picks):
        top, left = place // _COLUMNS * cell_px, place % _COLUMNS * _TILE_PX
        cell = [tiles[pick.path, pick.frame], _label(pick.caption, _TILE_PX, _CAPTION_PX)]
        block[top : top + cell_px, left : left + _TILE_PX] = np.vstack(cell)
    return np.vstack([_label(heading, block.shape[1], _HEADING_PX), block])


def _label(text: str, width: int, height: int) -> Image:
    strip = np.full((height, width, 3), _PAPER, np.uint8)
    origin = (3, round(0.75 * height))
    cv2.putText(strip, text, origin, cv2.FONT_HERSHEY_SIMPLEX, height / 42, _INK, 1, cv2.LINE_AA)
    return strip
