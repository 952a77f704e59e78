import io
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import risorius
from portraits import scene
from risorius.files.tables.openface import gaze_vector, head_angles, line_of_sight

AUS = [f"{n:02}" for n in (1, 2, 4, 5, 6, 7, 9, 10, 12, 14, 15, 17, 20, 23, 25, 26)]
HEADER = [
    *["frame", "face_id", "timestamp", "confidence", "success"],
    *["gaze_0_x", "gaze_0_y", "gaze_0_z", "gaze_1_x", "gaze_1_y", "gaze_1_z"],
    *["gaze_angle_x", "gaze_angle_y"],
    *(f"eye_lmk_{axis}_{i}" for axis in "xyXYZ" for i in range(56)),
    *["pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz"],
    *(f"{axis}_{i}" for axis in "xyXYZ" for i in range(68)),
    *(f"AU{n}_r" for n in [*AUS, "45"]),
    *(f"AU{n}_c" for n in [*AUS, "28", "45"]),
]


@pytest.fixture
def written(tmp_path, analyzer):
    def write(source, kind="openface", **options):
        risorius.analyze(source, analyzer=analyzer, **options).save(tmp_path / "out.csv", kind)
        return (tmp_path / "out.csv").read_text()

    return write


def read(text, **settings):
    return pd.read_csv(io.StringIO(text), **settings)


def test_header_and_decimals_are_openfaces(written):
    header, row = written([scene(("collins", 240))]).splitlines()
    assert header.split(",") == HEADER
    decimals = [len(cell.partition(".")[2]) for cell in row.split(",")]
    assert decimals == [0, 0, 3, 2, 0, *[6] * 6, 3, 3, *[1] * 283, 3, 3, 3, *[1] * 340, *[2] * 35]


@pytest.mark.parametrize("kind", ["openface", "openface-spaced"])
def test_a_frame_without_a_face_is_empty_and_its_columns_stay_numbers(written, kind):
    table = read(written([scene(("collins", 240)), scene(), scene(("hopper", 240))], kind))
    assert list(table.columns[1:]) == [" " * (kind != "openface") + name for name in HEADER[1:]]
    assert table.iloc[:, [0, 1, 4]].to_numpy().tolist() == [[1, 0, 1], [2, 0, 0], [3, 0, 1]]
    assert table.iloc[1, 5:].isna().all() and (table.dtypes.iloc[5:] == "float64").all()


def test_presence_follows_intensity(written):
    table = read(written("sample", fps=5))
    intensity = table.filter(regex="_r$")
    presence = table[[name.replace("_r", "_c") for name in intensity]].to_numpy()
    assert (presence == (intensity.to_numpy() >= 1)).all() and 0 < presence.mean() < 1


def test_position_and_roll_have_openfaces_signs(written):
    def first(picture):
        return read(written([picture])).iloc[0]

    picture = scene(("hopper", 240))
    plain = first(picture)
    moved = first(np.roll(picture, (25, 80), axis=(0, 1)))
    nearer = first(cv2.resize(picture[40:200, 80:400], (480, 240)))
    turned = first(cv2.warpAffine(picture, cv2.getRotationMatrix2D((240, 120), -15, 1), (480, 240)))
    assert moved.pose_Tx > plain.pose_Tx + 50 and moved.pose_Ty > plain.pose_Ty + 15
    assert plain.pose_Tz / nearer.pose_Tz == pytest.approx(1.5, abs=0.1)
    assert turned.pose_Rz - plain.pose_Rz == pytest.approx(np.radians(15), abs=0.04)
    assert plain.x_0 < plain.x_36 < plain.x_30 < plain.x_45 < plain.x_16 and plain.y_8 > plain.y_57


def test_head_angles_are_the_same_rotation_in_openfaces_order():
    for yaw, pitch, roll in np.random.default_rng(0).uniform(-50, 50, (20, 3)):
        ours = Rotation.from_euler("ZXY", [roll, -pitch, -yaw], degrees=True)
        angles = head_angles({"yaw": yaw, "pitch": pitch, "roll": roll}, np.eye(3))
        assert angles == pytest.approx(ours.as_euler("XYZ"))


def test_gaze_is_positive_to_the_right_and_down():
    ahead = -np.sqrt(0.75)
    assert gaze_vector({"yaw": 30, "pitch": 0}, np.eye(3)) == pytest.approx((0.5, 0, ahead))
    assert gaze_vector({"yaw": 0, "pitch": 30}, np.eye(3)) == pytest.approx((0, -0.5, ahead))


@pytest.fixture
def row(written):
    picture = cv2.imread(Path(__file__).parents[2] / "data/renders/rest.jpg")
    return read(written([cv2.resize(picture, (640, 640))[80:560]])).iloc[0]


def points(row, prefix, axes, count):
    return np.array([[row[f"{prefix}{axis}_{i}"] for axis in axes] for i in range(count)])


@pytest.mark.parametrize(("prefix", "count"), [("", 68), ("eye_lmk_", 56)])
def test_millimetres_project_to_the_pixels(row, prefix, count):
    mm = points(row, prefix, "XYZ", count)
    assert 500 * mm[:, :2] / mm[:, 2:] + (320, 240) == pytest.approx(
        points(row, prefix, "xy", count), abs=0.4
    )


def test_the_face_is_life_size_with_an_evenly_spaced_jaw(row):
    mm, jaw = points(row, "", "XYZ", 68), points(row, "", "xy", 17)
    assert np.linalg.norm(mm[36] - mm[45]) == pytest.approx(90, abs=1)
    assert mm[30, 2] + 20 < mm[36, 2] < mm[0, 2] - 20
    steps = np.linalg.norm(np.diff(jaw, axis=0), axis=1)
    assert steps.max() / steps.min() < 1.3


def test_eye_points_are_in_openfaces_order(row):
    face = points(row, "", "xy", 68)
    for eye, lids in zip(
        points(row, "eye_lmk_", "xy", 56).reshape(2, 28, 2), (36, 42), strict=True
    ):
        assert eye[8:20:2] == pytest.approx(face[lids : lids + 6])
        assert (np.diff(eye[8:15, 0]) > 0).all() and (np.diff(eye[14:20, 0]) < 0).all()
        left_top_right_bottom = [*eye[:8].argmin(axis=0), *eye[:8].argmax(axis=0)]
        assert left_top_right_bottom == [0, 2, 4, 6]
        assert [*eye[20:].argmin(axis=0) + 20, *eye[20:].argmax(axis=0) + 20] == [27, 25, 23, 21]
    gazes = np.array([[row[f"gaze_{eye}_{axis}"] for axis in "xyz"] for eye in (0, 1)])
    assert np.linalg.norm(gazes, axis=1) == pytest.approx(1, abs=1e-5) and gazes[0, 0] > gazes[1, 0]
    x, y, z = gazes.mean(axis=0)
    assert [row.gaze_angle_x, row.gaze_angle_y] == pytest.approx(np.arctan2([x, y], -z), abs=1e-3)


def test_a_face_off_centre_that_faces_the_camera_points_back_at_it():
    position = np.array([200.0, 100.0, 500.0])
    sight = line_of_sight(list(position))
    head = Rotation.from_euler("XYZ", head_angles({"yaw": 0, "pitch": 0, "roll": 0}, sight))
    assert head.apply([0, 0, -1]) == pytest.approx(-position / np.linalg.norm(position))
    assert gaze_vector({"yaw": 0, "pitch": 0}, sight) == pytest.approx(head.apply([0, 0, -1]))


def test_photos_are_told_apart_by_a_last_column(written, tmp_path):
    cv2.imwrite(tmp_path / "a.png", scene(("collins", 240)))
    table = read(written(tmp_path))
    assert list(table.columns) == [*HEADER, "source"] and table.source[0].endswith("a.png")
