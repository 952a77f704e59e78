"""mediapipe_outputs.npz holds what mediapipe 0.10.21 itself gives for the crops below, in pixels:
its FaceLandmarkCpu graph with the whole crop as the region, and FaceDetection's keypoints."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import skimage.data

from risorius.faces import FaceFinder
from risorius.faces.detection import FULL_RANGE
from risorius.runtime import load_network, loading, open_session
from risorius.runtime.compiled.targets import NEON, host_target
from risorius.runtime.sessions import SessionNetwork
from risorius_models.errors import ModelError
from risorius_models.networks import network_path

ASTRONAUT = skimage.data.astronaut()[..., ::-1]
CROPS = {
    "mesh_centred": ASTRONAUT[20:212, 125:317],
    # One eye's patch reaches past the border.
    "mesh_cut_off": ASTRONAUT[66:162, 198:294].repeat(2, axis=0).repeat(2, axis=1),
    "detector_short": ASTRONAUT[50:178, 160:288],
    "detector_full": ASTRONAUT[20:212, 125:317],
}
GRIDS = {"detector_short": [(16, 2), (8, 6)], "detector_full": [(48, 1)]}


def mediapipe_output(name):
    with np.load(Path(__file__).with_name("mediapipe_outputs.npz")) as outputs:
        return outputs[name]


@pytest.fixture(params=["onnxruntime", "compiled"])
def runtime(request, monkeypatch):
    if request.param == "compiled" and host_target() is None:
        pytest.skip("this processor has no compiled target")
    monkeypatch.setenv("RISORIUS_RUNTIME", request.param)


@pytest.mark.parametrize("crop", ["mesh_centred", "mesh_cut_off"])
@pytest.mark.parametrize(("rounded", "pixels"), [(False, 2e-3), (True, 0.02)])
def test_mesh_gives_mediapipes_landmarks(runtime, crop, rounded, pixels):
    outputs = load_network("mesh", rounded=rounded)(CROPS[crop][None])
    np.testing.assert_allclose(outputs["landmarks"], mediapipe_output(crop), atol=pixels)
    assert outputs["presence"][0] > 5


def test_mesh_sees_no_face_in_black(runtime):
    assert load_network("mesh")(np.zeros((1, 192, 192, 3), np.uint8))["presence"][0] < -5


@pytest.mark.parametrize("name", GRIDS)
def test_detector_gives_mediapipes_keypoints(runtime, name):
    crop, rounded = CROPS[name], name == FULL_RANGE.network
    outputs = load_network(name, rounded=rounded)(crop[None])
    anchors = np.array(
        [
            ((column + 0.5) * len(crop) / cells, (row + 0.5) * len(crop) / cells)
            for cells, per_cell in GRIDS[name]
            for row, column, _ in np.ndindex(cells, cells, per_cell)
        ]
    )
    scores = 1 / (1 + np.exp(-outputs["scores"].clip(-50, 50)))
    found = scores > {"detector_short": 0.5, "detector_full": 0.6}[name]
    keypoints = outputs["boxes"][found, 4:].reshape(-1, 6, 2) + anchors[found, None]
    merged = np.average(keypoints, axis=0, weights=scores[found])
    np.testing.assert_allclose(merged, mediapipe_output(name), atol=0.02 if rounded else 0.01)


def test_just_what_a_finder_loads_is_prepared(monkeypatch):
    loaded, load = [], loading.load_graph
    monkeypatch.setattr(loading, "load_graph", lambda graph: loaded.append(graph) or load(graph))
    FaceFinder().find(np.ascontiguousarray(ASTRONAUT), max_faces=2)
    prepared = []
    monkeypatch.setattr(loading, "load_graph", prepared.append)
    monkeypatch.setattr(loading, "fetch_networks", lambda wheel: None)
    monkeypatch.setattr(loading, "host_target", lambda: None)
    loading.prepare_networks()
    assert set(prepared) == set(loaded)


@pytest.mark.parametrize("target", [None, NEON])
def test_other_processors_get_onnxruntime(monkeypatch, target):
    monkeypatch.delenv("RISORIUS_RUNTIME", raising=False)
    monkeypatch.setattr(loading, "host_target", lambda: target)
    assert isinstance(load_network("detector_short"), SessionNetwork)


def test_execution_provider_can_be_chosen(monkeypatch):
    monkeypatch.setenv("RISORIUS_RUNTIME", "CPUExecutionProvider")
    assert isinstance(load_network("detector_short"), SessionNetwork)


@pytest.mark.parametrize(
    ("choice", "message"),
    [("fast", "expected auto, compiled"), ("AbacusExecutionProvider", "it has .*CPUExecution")],
)
def test_unknown_runtime_is_refused(monkeypatch, choice, message):
    monkeypatch.setenv("RISORIUS_RUNTIME", choice)
    with pytest.raises(ModelError, match=message):
        load_network("detector_short")


def test_session_runs_on_one_thread_from_bytes():
    session = open_session(network_path("detector_short").read_bytes())
    assert session.get_session_options().intra_op_num_threads == 1
    assert [output.name for output in session.get_outputs()] == ["boxes", "scores"]


@pytest.mark.skipif(host_target() is None, reason="this processor has no compiled target")
def test_warm_start_imports_neither_onnxruntime_nor_the_compiler(monkeypatch):
    monkeypatch.setenv("RISORIUS_RUNTIME", "compiled")
    load_network("detector_short")
    script = (
        "import sys; from risorius.runtime import load_network; load_network('detector_short');"
        "print([name for name in ('onnx', 'onnxruntime', 'tflite') if name in sys.modules])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ, text=True)
    assert printed.strip() == "[]"
