import io

import cv2
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import risorius
from portraits import scene
from risorius.files.tables.openface import gaze_angles, head_angles, line_of_sight

AUS = [
    "01",
    "02",
    "04",
    "05",
    "06",
    "07",
    "09",
    "10",
    "12",
    "14",
    "15",
    "17",
    "20",
    "23",
    "25",
    "26",
]
HEADER = [
    *["frame", "face_id", "timestamp", "confidence", "success", "gaze_angle_x", "gaze_angle_y"],
    *["pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz"],
    *(f"x_{i}" for i in range(68)),
    *(f"y_{i}" for i in range(68)),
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
    assert decimals == [0, 0, 3, 2, 0, 3, 3, 1, 1, 1, 3, 3, 3] + [1] * 136 + [2] * 35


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
    assert gaze_angles({"yaw": 30, "pitch": 0}, np.eye(3)) == pytest.approx((np.pi / 6, 0))
    assert gaze_angles({"yaw": 0, "pitch": 30}, np.eye(3)) == pytest.approx((0, -np.pi / 6))


def test_a_face_off_centre_that_faces_the_camera_points_back_at_it():
    position = np.array([200.0, 100.0, 500.0])
    sight = line_of_sight(list(position))
    head = Rotation.from_euler("XYZ", head_angles({"yaw": 0, "pitch": 0, "roll": 0}, sight))
    assert head.apply([0, 0, -1]) == pytest.approx(-position / np.linalg.norm(position))
    assert gaze_angles({"yaw": 0, "pitch": 0}, sight) == pytest.approx(np.arctan([-0.4, -0.2]))


def test_photos_are_told_apart_by_a_last_column(written, tmp_path):
    cv2.imwrite(tmp_path / "a.png", scene(("collins", 240)))
    table = read(written(tmp_path))
    assert list(table.columns) == [*HEADER, "source"] and table.source[0].endswith("a.png")
