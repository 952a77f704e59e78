"""Spoil real photos in each known way, and see whether wrong numbers come without a flag."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from risorius.decode import decode_picture
from risorius.faces.points import IBUG_68
from risorius.pipeline.analyzer import Analyzer
from risorius_training.default_model.checks import Scores
from risorius_training.rendering.spoils import SPOILS

_WRONG = 1.5  # A change in any AU.
_TRIES = 3
_LONGER_SIDE = 480


def spoil_photos(analyzer: Analyzer, photos: Sequence[Path], *, seed: int) -> Scores:
    """For each kind, the shares of pictures that are lost, flagged, and wrong without a flag."""
    rng, rows = np.random.default_rng(seed), []
    for path in photos:
        photo = decode_picture(path.read_bytes())
        scale = _LONGER_SIDE / max(photo.shape)
        photo = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for plain in analyzer.analyze(photo, outputs="landmarks")["faces"]:
            outline = np.array(plain["landmarks"], np.float32)[IBUG_68, :2]
            rows.append(("none", False, bool(plain["flags"]), False))
            for spoil in SPOILS * _TRIES:
                canvas = spoil(rng, photo.astype(np.float32), outline).canvas
                faces = analyzer.analyze(canvas.clip(0, 255).astype(np.uint8))["faces"]
                flagged = any(face["flags"] for face in faces)
                changes = (
                    abs(f["aus"][au] - was) for f in faces for au, was in plain["aus"].items()
                )
                wrong = not flagged and max(changes, default=0) > _WRONG
                rows.append((spoil.__name__, not faces, flagged, wrong))
    table = pd.DataFrame(rows, columns=["spoil", "no_face", "flagged", "wrong_without_a_flag"])
    return dict(table.groupby("spoil", sort=False).mean().to_dict("index"))
