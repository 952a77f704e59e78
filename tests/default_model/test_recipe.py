"""The recipe after rendering, on made-up descriptors whose true intensities are known."""

import cv2
import numpy as np
import pytest

from portraits import scene
from risorius.features import DESCRIPTOR_SIZE, POSE, encode
from risorius.features.descriptor import resting_offset
from risorius_training.default_model.encoder import fit_encoder, prepare_lessons
from risorius_training.default_model.shards import load_described, save_shard
from risorius_training.default_model.teachers import label_real
from risorius_training.rendering.actions import AT, AUS, SIDED

rng = np.random.default_rng(0)
MOVEMENTS = rng.normal(size=(len(AUS), DESCRIPTOR_SIZE)).astype(np.float32)


def made_up(n_people, takes):
    person, take = np.divmod(np.arange(n_people * takes), takes)
    levels = rng.uniform(-8, 5, (len(person), len(AUS))).clip(0) * (take > 0)[:, None]
    faces = 20 + rng.normal(0, 0.3, (n_people, len(AUS)))[person] + levels
    descriptors = faces @ MOVEMENTS + rng.normal(size=(len(person), DESCRIPTOR_SIZE))
    descriptors[:, POSE.start :] = 0
    sides = [name + side for name in SIDED for side in ("_left", "_right")]
    table = dict(zip(AUS, levels.T, strict=True)) | {"person": person, "take": take}
    table |= dict.fromkeys(["gaze_yaw", "gaze_pitch", "covered", "view", *sides], 0 * take)
    return descriptors.astype(np.float32), table | {
        "frame": np.arange(len(take)),
        "resting": take == 0,
    }


def test_exported_encoder_recovers_intensities_with_and_without_a_baseline():
    renders, (descriptors, table) = made_up(80, 6), made_up(30, 2)
    lessons = prepare_lessons(renders, made_up(6, 5), steps=80, seed=0)
    encoder = fit_encoder(lessons, steps=250, seed=0)
    truth = np.stack([table[name][1::2] for name in AUS], axis=1)
    rest = renders[0][::6].mean(axis=0)
    for offset in (0, np.array([resting_offset(own, rest) for own in descriptors[::2]])):
        found = encode(encoder, descriptors[1::2] + offset)[:, : len(AUS)].clip(0)
        assert np.corrcoef(found.ravel(), truth.ravel())[0, 1] > 0.8


def test_what_a_person_shows_at_rest_is_not_labelled_as_movement():
    opinions = np.zeros((20, len(AUS)))
    opinions[:, AT[4]] = 1.5  # Heavy brows.
    opinions[-2:, AT[12]] = 3.0, 2.0
    table = {"person": np.zeros(20), "frame": np.arange(20) // 2, "view": np.arange(20) % 2}
    labels = label_real(opinions, table | {"resting": np.zeros(20, bool)})
    assert not labels[:, AT[4]].any()
    assert labels[-1, AT[12]] == labels[-2, AT[12]] == pytest.approx(2.5, abs=0.2)


def test_rows_stay_with_their_pictures_when_a_face_is_missed(tmp_path):
    pictures = scene(("hopper", 200)), scene(), scene(("collins", 200))
    jpegs = [cv2.imencode(".jpg", picture)[1].tobytes() for picture in pictures]
    save_shard(tmp_path / "0.npz", jpegs, [{"person": n} for n in range(3)])
    descriptors, table = load_described([tmp_path / "0.npz"])
    assert (len(descriptors), table["person"].tolist()) == (2, [0, 2])
