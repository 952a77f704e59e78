"""Results with made-up values, for whatever comes after the pipeline."""

import numpy as np

from risorius.files.summaries.trace import Tracer


def results(smile, lids=None, *, fps=25, times=None, flagged=(), ids=None):
    """NaN in `smile` is a frame without a face."""
    for i, value in enumerate(smile):
        face = {
            "id": ids[i] if ids else 0,
            "box": [10, 10, 40, 40],
            "aus": {"AU12": float(value), "AU45": 0.0 if lids is None else float(lids[i])},
            "calibrated": False,
            "flags": ["covered"] if i in flagged else [],
        }
        timestamp = i / fps if times is None else float(times[i])
        faces = [] if np.isnan(value) else [face]
        yield {"source": "a.mp4", "size": [320, 240], "timestamp": timestamp, "faces": faces}


def traced(made):
    tracer = Tracer(["AU12", "AU45"], [], photos=False)
    for result in made:
        tracer.add(result)
    return tracer.finish()
