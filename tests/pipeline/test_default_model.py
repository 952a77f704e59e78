"""What the packaged model does on renders whose truth is known, and on two real faces."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage.data import astronaut

from portraits import scene
from risorius.features import N_MEASURES

RENDERS = Path(__file__).parents[1] / "data" / "renders"


@pytest.fixture
def face_of(analyzer):
    def analyze(picture, **options):
        picture = render(picture) if isinstance(picture, str) else picture
        return analyzer.analyze(picture, **options)["faces"][0]

    return analyze


def render(name):
    return cv2.imread(str(RENDERS / f"{name}.jpg"))


def levels(face):
    return np.array([*face["aus"].values()])


@pytest.fixture(scope="module")
def traces(analyzer, frames):
    stream = analyzer.stream()
    rows = [stream.process(frame, i / 30)["faces"][0]["aus"] for i, frame in enumerate(frames)]
    return {name: np.array([row[name] for row in rows]) for name in analyzer.targets}


@pytest.mark.parametrize("au", [1, 2, 4, 5, 6, 12, 15, 17, 25, 26, 45])
def test_sample_clip_is_followed(traces, truth, au):
    name = f"AU{au:02}"
    assert np.corrcoef(traces[name], truth[name])[0, 1] > 0.85
    assert traces[name].max() > 0.5 * truth[name].max()


def test_blink_leaves_the_brows_alone(traces, truth):
    blinking = truth["AU45"] > 2
    assert max(traces[name][blinking].max() for name in ("AU01", "AU02", "AU04")) < 0.5


def test_real_smile_is_told_from_a_real_stern_face(face_of):
    smiling, stern = face_of(astronaut()[..., ::-1])["aus"], face_of(scene(("hopper", 240)))["aus"]
    assert min(smiling["AU12"], smiling["AU25"]) > 2
    assert max(stern["AU12"], stern["AU25"]) < 1


def test_mirroring_changes_little(face_of):
    image = astronaut()[..., ::-1]
    assert np.abs(levels(face_of(image)) - levels(face_of(image[:, ::-1]))).mean() < 0.15


def test_camera_noise_leaves_a_still_face_steady(analyzer, smiling):
    rng, stream, face = np.random.default_rng(0), analyzer.stream(), smiling[:400, 170:470]
    noisy = ((face + rng.normal(0, 3, face.shape)).clip(0, 255).astype(np.uint8) for _ in range(50))
    rows = [levels(stream.process(image, i / 30)["faces"][0]) for i, image in enumerate(noisy)]
    assert np.std(rows[15:], axis=0).max() < 0.05


@pytest.mark.parametrize(("angle", "degrees"), [("yaw", 25), ("pitch", 15)])
def test_turned_head_is_measured_and_moves_no_au(face_of, angle, degrees):
    turned = face_of(f"{angle}_{degrees}")
    assert turned["pose"][angle] == pytest.approx(degrees, abs=5)
    assert np.abs(levels(turned) - levels(face_of("rest"))).max() < 0.5


@pytest.mark.parametrize(("name", "au"), [("smile", "AU12"), ("brow", "AU02"), ("wink", "AU45")])
def test_sides_are_the_subjects_own(face_of, name, au):
    image = render(f"left_{name}")
    plain, mirrored = (face_of(i, outputs="sides")["sides"][au] for i in (image, image[:, ::-1]))
    assert plain["left"] > plain["right"] + 1
    assert mirrored["right"] > mirrored["left"] + 1


@pytest.mark.parametrize(("name", "gaze"), [("look_right_20", (20, 0)), ("look_down_15", (0, -15))])
def test_gaze_follows_the_eyes(face_of, name, gaze):
    assert [*face_of(name, outputs="gaze")["gaze"].values()] == pytest.approx(gaze, abs=7)


@pytest.mark.parametrize(
    ("flag", "spoil"),
    [
        ("too_small", lambda image: cv2.resize(image, (70, 70), interpolation=cv2.INTER_AREA)),
        ("turned_away", lambda image: render("yaw_55")),
        ("too_dark", lambda image: image // 9),
        ("too_bright", lambda image: cv2.convertScaleAbs(image, alpha=3)),
        ("blurred", lambda image: cv2.blur(image, (1, 25))),
        ("covered", lambda image: cv2.line(image, (92, 97), (164, 97), (15, 15, 15), 36)),
        ("out_of_frame", lambda image: image[:, 80:]),
        ("covered", lambda image: cv2.line(image, (110, 165), (256, 200), (150, 90, 40), 60)),
    ],
)
def test_untrustworthy_face_is_flagged(face_of, flag, spoil):
    assert face_of("rest")["flags"] == []
    assert flag in face_of(spoil(render("rest")))["flags"]


def test_face_far_from_every_reference_is_flagged(analyzer, smiling):
    stream = analyzer.stream()
    observation = stream.observe(smiling)
    descriptor = observation.faces[0].descriptor[:N_MEASURES]
    descriptor += 3 * (descriptor - analyzer.bundle.rest)
    assert "unfamiliar" in stream.measure(observation)["faces"][0]["flags"]


def test_the_models_description_is_short_enough_to_send(analyzer):
    assert len(json.dumps(analyzer.info())) < 10_000 < len(json.dumps(analyzer.bundle.card))
