"""Scores on renders of people who trained nothing, where every true value is known."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from risorius.arrays import Floats
from risorius.features.learned import COEFFICIENT, COVERED, GAZE
from risorius.pipeline.analyzer import Analyzer
from risorius.pipeline.baseline import Baseline
from risorius.pipeline.front_end import Observation, SeenFace
from risorius.results import FaceResult
from risorius_training.default_model.encoder import resting_rows
from risorius_training.default_model.shards import Table
from risorius_training.evaluation.metrics import cc, icc
from risorius_training.rendering.studio import POSE_LABELS

Scores = dict[str, Any]

# What an ordinary webcam gives of someone who faces it.
_CLEAR_EYE_SPAN_PX, _CLEAR_YAW_DEG = 40, 30


def score_corpus(analyzer: Analyzer, descriptors: Floats, table: Table) -> Scores:
    """Calibrated scores use one resting picture from the same sitting as the baseline."""
    faces = [_measure(analyzer, descriptor) for descriptor in descriptors]
    resting = resting_rows(table)
    moved = np.flatnonzero(table["take"] > 0)
    paired = moved[table["same_setting"][moved] & (resting[moved] >= 0)]
    calibrated = {
        row: _measure(analyzer, descriptors[row], Baseline(descriptors[resting[row]], 1))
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
    face = SeenFace(0, [0, 0, 0, 0], 1.0, np.empty(0), descriptor.astype(np.float32), [])
    observation = Observation(0, 0.0, [face], frozenset({0}), (0, 0, 0))
    return analyzer.stream(baseline=baseline, outputs=outputs).measure(observation)["faces"][0]


def _further_outputs(faces: Sequence[Any], table: Table) -> Scores:
    covered = np.array([COVERED in face["flags"] for face in faces])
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
