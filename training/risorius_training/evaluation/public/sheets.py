"""Contact sheets: for each AU, the faces that it rates highest, in the middle and lowest."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from risorius.arrays import Image
from risorius.aus import AU_NAMES
from risorius_training.corpora.extraction import Footage, source_frames
from risorius_training.evaluation.public.measuring import BOX, MeasuredSet

_BANDS = ("highest", "middle", "lowest")
_TILE_PX, _CAPTION_PX, _HEADING_PX, _GAP_PX = 128, 18, 26, 8
_ROWS, _COLUMNS = 2, 3  # Of tiles, for one set in one band.
_MARGIN = 1.15
_PAPER, _INK = 245, (30, 30, 30)


class _Pick(NamedTuple):
    path: Path
    frame: int
    box: tuple[int, ...]
    caption: str


_Tiles = dict[tuple[Path, int], Image]


def draw_sheets(sets: dict[str, MeasuredSet]) -> Iterator[tuple[str, Image]]:
    """One sheet for each AU: a band for each rank, with the sets side by side."""
    aus = next(iter(sets.values())).aus
    picks = {(au, name): _pick(own, au) for au in aus for name, own in sets.items()}
    tiles = _cut_tiles([pick for bands in picks.values() for band in bands for pick in band])
    for au in aus:
        bands = [
            np.hstack([_block(f"{name}: {band}", picks[au, name][rank], tiles) for name in sets])
            for rank, band in enumerate(_BANDS)
        ]
        title = _label(f"{au} {AU_NAMES.get(au, '')}", bands[0].shape[1], _HEADING_PX + 8)
        yield au, np.vstack([title, *bands])


def _pick(own: MeasuredSet, au: str) -> list[list[_Pick]]:
    """At most one face of a person in each band, or a clip's neighbouring frames would fill it."""
    faces = own.faces[["file", "frame", *BOX, au]].join(own.files, on="file")
    distances = (-faces[au], (faces[au] - faces[au].median()).abs(), faces[au])
    return [
        [
            _Pick(
                row["path"],
                row["frame"],
                tuple(row[side] for side in BOX),
                f"{row[au]:.2f} {row['expression']}",
            )
            for row in faces.loc[distance.sort_values(kind="stable").index]
            .drop_duplicates("person")
            .head(_ROWS * _COLUMNS)
            .to_dict("records")
        ]
        for distance in distances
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
