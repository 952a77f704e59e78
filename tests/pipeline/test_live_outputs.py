"""`blendshapes`, `transform` and `events`."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import risorius
from portraits import render
from risorius.arkit import BLENDSHAPES
from risorius.pipeline.blendshapes import Rig
from risorius.pipeline.events import EventDetector


def face_of(analyzer, picture, outputs):
    return analyzer.analyze(picture, outputs=outputs)["faces"][0]


def shapes_of(analyzer, name):
    return face_of(analyzer, render(name), "blendshapes")["blendshapes"]


def with_targets(bundle, *names, top=5.0):
    """A lab's bundle with these targets, whose labels go up to `top`."""
    model = bundle.regressors["AU12"]
    own = replace(model, labels=(model.labels * top / model.labels.max()).astype(np.float32))
    return replace(bundle, regressors=dict.fromkeys(names, own))


def rigged(bundle, learned=(), **aus):
    rig = Rig(bundle)
    outputs = np.array([dict(learned).get(name, 0.0) for name in bundle.encoder.outputs])
    values = np.array([aus.get(name, 0.0) for name in bundle.regressors])
    weights = rig(values, outputs[rig.learned_at] * rig.learned_scale)
    return dict(zip(BLENDSHAPES, weights.tolist(), strict=True))


def test_a_resting_face_has_52_shapes_near_zero(analyzer):
    shapes = shapes_of(analyzer, "rest")
    assert len(shapes) == 52
    assert 0 == shapes["tongueOut"] <= min(shapes.values()) <= max(shapes.values()) < 0.3


@pytest.mark.parametrize(
    ("name", "moved", "least", "still"),
    [
        ("left_wink", "eyeBlinkLeft", 0.95, "eyeBlinkRight"),
        ("left_smile", "mouthSmileLeft", 0.6, "mouthSmileRight"),
        ("left_brow", "browOuterUpLeft", 0.4, "browOuterUpRight"),
        ("look_right_20", "eyeLookOutLeft", 0.3, "eyeLookOutRight"),
    ],
)
def test_left_is_the_subjects_own(analyzer, name, moved, least, still):
    shapes = shapes_of(analyzer, name)
    assert shapes[moved] >= least
    assert shapes[still] < shapes[moved] / 3


def test_both_shut_eyes_are_whole_despite_noise_between_the_sides(analyzer):
    shapes = rigged(analyzer.bundle, {"AU45_lead": 0.9}, AU45=4.0)
    assert shapes["eyeBlinkLeft"] == shapes["eyeBlinkRight"] == pytest.approx(1)


def test_rounded_lips_are_a_pucker_and_a_funnel_once_they_part(analyzer):
    bundle = with_targets(analyzer.bundle, "AU18", "AU25")
    assert 0.3 < rigged(bundle, AU18=2)["mouthPucker"] < 0.6
    kiss, oo = rigged(bundle, AU18=4), rigged(bundle, AU18=4, AU25=3)
    assert (kiss["mouthPucker"], kiss["mouthFunnel"], oo["mouthFunnel"]) == pytest.approx((1, 0, 1))


def test_the_jaw_opens_further_as_the_stretch_takes_over_from_the_drop(analyzer):
    steps = [(0, 0), (2, 0), (5, 0), (3.75, 2.5), (2.5, 5)]
    jaw = [rigged(analyzer.bundle, AU26=a, AU27=b)["jawOpen"] for a, b in steps]
    assert jaw == sorted(set(jaw))
    assert (jaw[0], jaw[-1]) == (0, 1)


def test_a_labs_bundle_gives_what_it_lacks_from_its_encoder(analyzer):
    lab = risorius.Analyzer(with_targets(analyzer.bundle, "pain"))
    assert shapes_of(lab, "left_wink")["eyeBlinkLeft"] >= 0.95


def test_without_any_au_the_coefficients_serve(analyzer):
    encoder = analyzer.bundle.encoder
    outputs = tuple(name.replace("AU", "other") for name in encoder.outputs)
    bundle = replace(
        with_targets(analyzer.bundle, "pain"), encoder=replace(encoder, outputs=outputs)
    )
    given = {
        "coefficient/eyeBlink_R": 0.8,
        "coefficient/cheekPuff_L": 1,
        "coefficient/jawLeft": 0.3,
    }
    moved = {name: weight for name, weight in rigged(bundle, given).items() if weight}
    assert moved == pytest.approx({"eyeBlinkRight": 0.8, "cheekPuff": 0.5, "jawLeft": 0.3})


@pytest.mark.parametrize("top", [1, 5, 100])
def test_labels_on_another_scale_give_the_same_weights(analyzer, top):
    bundle = with_targets(analyzer.bundle, "AU12", top=top)
    assert rigged(bundle, AU12=0.425 * top)["mouthSmileLeft"] == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize(("name", "roll_deg"), [("yaw_25", 0), ("pitch_15", 30), ("yaw_25", 120)])
def test_the_transform_turns_as_the_pose_and_projects_onto_the_eyes(analyzer, name, roll_deg):
    turn = cv2.getRotationMatrix2D((128, 128), -roll_deg, 1)
    turn[:, 2] += 200, 40
    face = face_of(analyzer, cv2.warpAffine(render(name), turn, (480, 360)), "transform,landmarks")
    matrix, pose = np.array(face["transform"]), face["pose"]
    expected = Rotation.from_euler(
        "yxz", [pose["yaw"], -pose["pitch"], -pose["roll"]], degrees=True
    )
    assert matrix[:3, :3] == pytest.approx(expected.as_matrix(), abs=0.003)
    assert matrix[3].tolist() == [0, 0, 0, 1]
    x, y, z = matrix[:3, 3]
    px_a_cm = 180 / math.tan(math.radians(63 / 2)) / -z
    left, right = (np.array(face["landmarks"])[eye].mean(axis=0) for eye in ([263, 362], [33, 133]))
    assert [240 + px_a_cm * x, 180 - px_a_cm * y] == pytest.approx((left + right)[:2] / 2, abs=0.1)
    assert 6.3 * px_a_cm * matrix[:3, 0] == pytest.approx((left - right) * [1, -1, -1], abs=7)


def test_events_are_the_detectors_and_a_reset_ends_what_is_open(analyzer, frames, truth):
    stream, detector = analyzer.stream(outputs="events"), EventDetector()
    told = []
    for number in range(0, truth["AU12"].argmax() + 6, 3):
        result = stream.process(frames[number], number / 30)
        assert result["events"] == detector.update(number / 30, result["faces"])
        told += [(event["type"], event.get("au")) for event in result["events"]]
    assert told[0] == ("face_arrived", None)
    assert ("au_began", "AU12") in told
    stream.reset()
    after = [(event["type"], event.get("au")) for event in stream.process(frames[0], 0)["events"]]
    assert ("au_ended", "AU12") in after
    assert after[-2:] == [("face_left", None), ("face_arrived", None)]
    assert "events" not in analyzer.analyze(frames[0])


def test_a_bundle_without_an_encoder_gives_the_shapes_of_its_targets(analyzer):
    smile = analyzer.bundle.regressors["AU12"]
    plain = replace(smile, features=np.arange(len(smile.features), dtype=smile.features.dtype))
    bare = replace(analyzer.bundle, encoder=None, temporal={})
    assert "blendshapes" not in risorius.Analyzer(replace(bare, regressors={"pain": plain})).outputs
    shapes = shapes_of(risorius.Analyzer(replace(bare, regressors={"AU12": plain})), "left_wink")
    assert shapes["mouthSmileLeft"] == shapes["mouthSmileRight"]
    assert not any(weight for name, weight in shapes.items() if "Smile" not in name)
