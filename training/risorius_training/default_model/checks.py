"""Scores on renders of people who trained nothing, where every true value is known."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from risorius.arrays import Floats
from risorius.features.learned import COEFFICIENT, COVERED, GAZE
from risorius.pipeline.analyzer import Analyzer
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.calibration import MeanRest
from risorius.pipeline.front_end import Observation, SeenFace
from risorius.results import FaceResult
from risorius_training.default_model.shards import each_descriptors, read_rows
from risorius_training.evaluation.metrics import cc, icc
from risorius_training.rendering.studio import POSE_LABELS

Scores = dict[str, Any]

# What an ordinary webcam gives of someone who faces it.
_CLEAR_EYE_SPAN_PX, _CLEAR_YAW_DEG = 40, 30


def score_corpus(analyzer: Analyzer, shards: Sequence[Path]) -> Scores:
    """Calibrated scores use one resting picture from the same sitting as the baseline."""
    descriptors = np.vstack([*each_descriptors(shards)])
    table = {str(name): column.to_numpy() for name, column in read_rows(shards).items()}
    faces = [_measure(analyzer, descriptor) for descriptor in descriptors]
    at_rest = np.flatnonzero(table["take"] == 0)
    by_person = pd.Series(at_rest, table["person"][at_rest])
    resting = by_person.reindex(table["person"], fill_value=-1).to_numpy()
    baselines = {row: _baseline(analyzer, descriptors[row]) for row in at_rest.tolist()}
    moved = np.flatnonzero(table["take"] > 0)
    paired = moved[table["same_setting"][moved] & (resting[moved] >= 0)]
    calibrated = {
        row: _measure(analyzer, descriptors[row], baselines[resting[row]])
        for row in paired.tolist()
    }
    clear = (table["eye_span_px"] >= _CLEAR_EYE_SPAN_PX) & (abs(table["yaw"]) <= _CLEAR_YAW_DEG)
    clear &= table[COVERED] == 0

    def iccs(results: Any, rows: Floats) -> Scores:
        scores = {
            name: icc(table[name][rows], [results[row]["aus"][name] for row in rows.tolist()])
            for name in analyzer.targets
            if name in table
        }
        return {"pictures": len(rows), "mean": np.mean([*scores.values()]), **scores}

    return {
        "icc": iccs(faces, moved),
        "icc_calibrated": iccs(calibrated, paired),
        "icc_clear": iccs(faces, moved[clear[moved]]),
        "icc_clear_calibrated": iccs(calibrated, paired[clear[paired]]),
        **_further_outputs(faces, table),
    }


def _measure(
    analyzer: Analyzer, descriptor: Floats, baseline: Baseline | None = None
) -> FaceResult:
    outputs = {"gaze", "coefficients"}.intersection(analyzer.outputs)
    stream = analyzer.stream(outputs=outputs)
    if baseline:
        stream.set_baseline(baseline, 0)
    observation = Observation(0, 0.0, [_seen(descriptor)], frozenset({0}), (0, 0, 0))
    return stream.measure(observation)["faces"][0]


def _baseline(analyzer: Analyzer, descriptor: Floats) -> Baseline:
    rest = MeanRest(analyzer.bundle)
    rest.add(_seen(descriptor))
    return rest.baseline()


def _seen(descriptor: Floats) -> SeenFace:
    return SeenFace(0, [0, 0, 0, 0], 1.0, np.empty(0), descriptor, [])


def _further_outputs(faces: Sequence[Any], table: dict[str, Floats]) -> Scores:
    covered = pd.Series([COVERED in face["flags"] for face in faces])
    angles = {name: [face["pose"][name] for face in faces] for name in POSE_LABELS}
    scores: Scores = {}
    if "gaze" in faces[0]:
        angles |= {n: [face["gaze"][n.removeprefix("gaze_")] for face in faces] for n in GAZE}
    scores["angles"] = {
        name: {"mean_error_deg": np.abs(values - table[name]).mean(), "r": cc(table[name], values)}
        for name, values in angles.items()
    }
    scores["covered_flag"] = {
        "when_covered": covered[table[COVERED] > 0].mean(),
        "otherwise": covered[table[COVERED] == 0].mean(),
    }
    if "coefficients" in faces[0]:
        each = {
            name: cc(table[COEFFICIENT + name], [face["coefficients"][name] for face in faces])
            for name in faces[0]["coefficients"]
        }
        scores["coefficient_r"] = {"mean": np.mean([*each.values()]), **each}
    return scores
