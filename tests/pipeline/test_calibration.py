"""What is taken as rest, and what is not."""

from dataclasses import replace

import numpy as np
import pytest

import risorius
from portraits import render
from risorius.errors import BadBaseline
from risorius.pipeline.calibration import HindsightBaseline
from risorius.pipeline.regression import Prediction


def rescaled(bundle, factor):
    regressors = {
        name: replace(r, labels=r.labels * factor) for name, r in bundle.regressors.items()
    }
    return risorius.Analyzer(replace(bundle, regressors=regressors))


@pytest.mark.parametrize("factor", [0.2, 20])
def test_calm_follows_the_bundles_label_range(analyzer, resting, smiling, factor):
    stream = rescaled(analyzer.bundle, factor).stream(calibration="auto")
    held = [stream.process(smiling, i)["faces"][0] for i in range(15)]
    assert not held[-1]["calibrated"]
    assert held[-1]["aus"]["AU12"] > 2 * factor
    assert [stream.process(resting, i)["faces"][0] for i in (15, 16)][-1]["calibrated"]


def learned_from(analyzer, resting, readings):
    """The numbers of the frames in the baseline, where frame i reads as `readings[i]`."""
    [face] = analyzer.stream().observe(resting).faces
    encoder = analyzer.bundle.encoder

    def predictor(descriptor):
        values = [readings[int(descriptor[0])].get(name, 0.2) for name in analyzer.targets]
        return Prediction(np.array(values), np.zeros(1), np.zeros(len(encoder.outputs)), None)

    learner = HindsightBaseline(analyzer.bundle, predictor)
    for number in range(len(readings)):
        face.descriptor[0] = number
        learner.add(face)
    baseline = learner.result()
    return baseline and (baseline.frames, float(baseline.descriptor[0]))


def test_a_slight_smile_is_never_rest_but_heavy_brows_are(analyzer, resting):
    assert learned_from(analyzer, resting, [{"AU12": 0.9}] * 9) is None
    assert learned_from(analyzer, resting, [{"AU04": 1.7, "AU07": 1.5}] * 9) == (9, 4)


@pytest.mark.parametrize("faint", [{"AU04": 1.2}, {"AU14": 1.0}, {"AU12": 0.55, "AU06": 0.8}])
def test_a_faint_expression_is_left_out_once_the_face_is_seen_without_it(analyzer, resting, faint):
    assert learned_from(analyzer, resting, [faint] * 20 + [{}] * 5 + [faint] * 20) == (5, 22)


def test_one_odd_frame_is_not_rest(analyzer, resting):
    brows = [{"AU04": 1.5}] * 4
    assert learned_from(analyzer, resting, [*brows, {}, *brows]) == (8, 4)


def test_a_grin_or_a_flagged_face_is_refused_with_the_reason(analyzer, smiling):
    for picture, reason in ((smiling, r"smiles \(AU12\)"), (render("yaw_55"), "turned_away")):
        with pytest.raises(BadBaseline, match=f"not at rest: it .*{reason}"):
            analyzer.baseline(picture)


def test_a_clip_may_have_a_few_frames_that_do_not_rest(analyzer, resting, smiling):
    frames = zip([resting, resting, smiling, resting], [0, 0.5, 1, 1.5], strict=True)
    assert analyzer.baseline_of(frames).frames == 3


def test_a_refused_calibration_leaves_the_earlier_baseline(analyzer, resting, smiling):
    baseline = analyzer.baseline(resting)
    stream = analyzer.stream(baseline=baseline)
    stream.calibrate(1.0)
    for time_s, picture in ((0, resting), (0.5, smiling), (1, smiling)):
        result = stream.process(picture, time_s)
    [notice] = result["notices"]
    assert (notice["code"], notice["face_id"]) == ("not_resting", 0)
    outcome = stream.take_calibration()
    assert not outcome.baselines and "smiles" in outcome.refused[0]
    assert stream.baseline() is baseline
    assert result["faces"][0]["aus"]["AU12"] > 2
