import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import affect_corpora
from rendered_corpora import N_FRAMES, put
from risorius.errors import BadOption
from risorius.features import HOG
from risorius_training.affect.inputs import parse_input, read_input
from risorius_training.corpora import CorpusError


@pytest.fixture(scope="module")
def recordings(sewa, observe):
    return observe(sewa)[0]


def save_model(path, node, shape, initializers=()):
    ports = [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)]
    outputs = [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)]
    graph = helper.make_graph([node], "encoder", ports, outputs, initializers)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path
    )
    return path


def colour_encoder(folder, shape=(1, 3, 32, 32)):
    """It passes the picture through as a feature map, whose average is its colour."""
    return save_model(folder / "colour.onnx", helper.make_node("Identity", ["x"], ["y"]), shape)


def test_appearance_is_the_hog_of_each_frame(recordings, face_cache):
    vectors = read_input(parse_input("appearance", None), recordings, cache=face_cache)
    for recording, values in zip(recordings, vectors, strict=True):
        np.testing.assert_array_equal(values, [d[HOG] for d in recording.descriptors()])


@pytest.mark.parametrize("shape", [(1, 3, 32, 32), ("n", "h", "w", 3)])
def test_an_encoder_is_fed_as_its_settings_say(shape, tmp_path):
    colour_encoder(tmp_path, shape)
    settings = {"model": "colour.onnx", "channels": "bgr", "mean": [10, 0, 0], "std": [1, 2, 4]}
    path = put(tmp_path / "colour.json", [json.dumps(settings | {"columns": [0, 2]})])
    landmarks = np.random.default_rng(0).uniform(80, 120, (478, 3))
    image = np.zeros((200, 200, 3), np.uint8)
    image[65:135, 65:135] = 40, 100, 200
    assert parse_input(f"onnx:{path}", None).read.encode(image, landmarks) == pytest.approx(
        [30, 50], rel=1e-4
    )


def test_a_resnet_sees_the_skin_of_each_face_in_rgb(recordings, tmp_path):
    source = parse_input(f"resnet:{colour_encoder(tmp_path)}", None)
    values = source.read(recordings[0])
    red, _, blue = (values * (58.395, 57.12, 57.375) + (123.675, 116.28, 103.53)).T
    assert values.shape == (N_FRAMES, 3)
    assert (red > blue).all()
    np.testing.assert_array_equal(source.read(recordings[0]), values)
    entry = recordings[0].seen.entry
    kept = max(entry.parent.glob(f"{entry.name}.*.npz"), key=lambda path: path.stat().st_mtime)
    kept.write_bytes(kept.read_bytes().replace(values[3].tobytes(), bytes(12)))
    np.testing.assert_array_equal(source.read(recordings[0]), values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3ddfa:{}/colour.onnx", "gives 3 numbers, not columns 52 to 62"),
        ("onnx:{}/colour.onnx", "takes a JSON file"),
        ("onnx:{}/typo.json", "chanels Extra inputs"),
        ("resnet:{}/typo.json", "not a usable ONNX model"),
        ("vectors:{}/absent", "no folder of vectors"),
        ("coefficients", "does not give"),
        ("deca", "unknown input 'deca'"),
    ],
)
def test_a_bad_input_is_refused_before_any_work(text, message, tmp_path):
    colour_encoder(tmp_path)
    put(tmp_path / "typo.json", ['{"model": "colour.onnx", "chanels": "bgr"}'])
    with pytest.raises(BadOption, match=message):
        parse_input(text.format(tmp_path), None)


def test_vectors_come_from_an_array_or_from_a_table_with_gaps(recordings, tmp_path):
    first, second = (recording.path.stem for recording in recordings[:2])
    expected = np.arange(2.0 * N_FRAMES).reshape(-1, 2) / 4
    np.save(tmp_path / f"{first}.npy", expected)
    lines = [f"{b};{k};{a}".replace(".", ",") for k, (a, b) in enumerate(expected) if k != 3]
    put(tmp_path / second / f"{second}.csv", ["e10;Frame;e9", *lines[::-1]])
    read = parse_input(f"vectors:{tmp_path}", None).read
    np.testing.assert_array_equal(read(recordings[0]), expected)
    expected[3] = np.nan
    np.testing.assert_array_equal(read(recordings[1]), expected)
    with pytest.raises(CorpusError, match=f"has no {recordings[2].path.stem}.csv"):
        read(recordings[2])


def test_an_array_of_another_length_is_refused(recordings, tmp_path):
    np.save(tmp_path / f"{recordings[0].path.stem}.npy", np.zeros((N_FRAMES - 1, 2)))
    with pytest.raises(CorpusError, match="11 rows for the 12 frames"):
        parse_input(f"vectors:{tmp_path}", None).read(recordings[0])


def test_a_pictures_vector_is_never_lent_to_its_namesake(tmp_path, observe):
    first, second, *_ = observe(affect_corpora.afew_va(tmp_path / "corpus"))[0]
    (tmp_path / "deca/001").mkdir(parents=True)
    np.save(tmp_path / "deca/001/00001.npy", [[1.0, 2.0]])
    np.save(tmp_path / "deca/00002.npy", [3.0, 4.0])
    read = parse_input(f"vectors:{tmp_path / 'deca'}", None).read
    np.testing.assert_array_equal(read(first)[:3], [[np.nan, np.nan], [1, 2], [3, 4]])
    with pytest.raises(CorpusError, match="fits both"):
        read(second)
