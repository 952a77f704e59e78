"""`risorius stream --vmc` and `--lsl`, against real receivers on loopback."""

import json
import socket
import subprocess
import sys
import uuid
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
from pythonosc.dispatcher import Dispatcher
from pythonosc.osc_server import BlockingOSCUDPServer
from scipy.spatial.transform import Rotation

from portraits import render
from risorius.arkit import BLENDSHAPES
from risorius.client.lsl import LslSink
from risorius.client.vmc import VmcSink
from risorius.errors import BadOption, MissingExtra
from serving import PATIENCE_S, RISORIUS, clean_environment

LSL_ON_LOOPBACK = """
[ports]
IPv6 = disable
MulticastPort = {port}
BasePort = {base_port}
PortRange = 12
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
AddressesOverride = {{127.0.0.1}}
Interfaces = {{127.0.0.1}}
[lab]
KnownPeers = {{127.0.0.1}}
SessionID = {session}
"""


class Marionette(BlockingOSCUDPServer):
    """What an avatar program does with VMC."""

    def __init__(self):
        dispatcher = Dispatcher()
        dispatcher.map(
            "/VMC/Ext/Blend/Val", lambda _, name, value: self._shapes.update({name: value})
        )
        dispatcher.map("/VMC/Ext/Bone/Pos", lambda _, name, *pose: self._bones.update({name: pose}))
        dispatcher.map("/VMC/Ext/Blend/Apply", self._apply)
        super().__init__(("127.0.0.1", 0), dispatcher)
        self.timeout = 0.2
        self.port = str(self.server_address[1])
        self._shapes, self._bones, self._poses = {}, {}, []

    def _apply(self, _):
        self._poses.append((self._shapes, Rotation.from_quat(self._bones["Head"][3:])))
        self._shapes = {}

    def handle_timeout(self):
        self._is_drained = True

    def poses(self):
        self._is_drained = False
        while not self._is_drained:
            self.handle_request()
        return self._poses


@pytest.fixture
def marionette():
    with Marionette() as receiver:
        yield receiver


def save_frames(folder, names):
    for number, name in enumerate(names):
        cv2.imwrite(str(folder / f"{number}.jpg"), render(name))


def result(timestamp, *weights):
    pose = {"yaw": 10.0, "pitch": 0.0, "roll": 0.0}
    faces = [{"pose": pose, "blendshapes": dict.fromkeys(BLENDSHAPES, 0.0) | w} for w in weights]
    return {"timestamp": timestamp, "faces": faces}


def test_vmc_carries_the_shapes_and_the_head_in_unitys_axes(server, marionette, tmp_path):
    save_frames(tmp_path, ["left_wink", "yaw_25", "pitch_15"])
    options = ["--url", server.url, "--vmc", marionette.port, "--outputs", "transform"]
    printed = subprocess.check_output(
        [*RISORIUS, "stream", tmp_path, *options], env=clean_environment()
    )
    faces = [json.loads(line)["faces"][0] for line in printed.splitlines()]
    poses = marionette.poses()
    mirror = np.diag([-1, 1, 1])  # Unity's x is the avatar's right, and ours its left.
    for face, (shapes, head) in zip(faces, poses, strict=True):
        assert shapes == pytest.approx(face["blendshapes"], abs=1e-6)
        turn = np.array(face["transform"])[:3, :3]
        assert head.as_matrix() == pytest.approx(mirror @ turn @ mirror, abs=0.003)
    assert poses[0][0]["eyeBlinkLeft"] >= 0.95
    assert poses[1][1].apply([0, 0, 1])[0] < -0.25  # The subject turns to their left.


@pytest.mark.parametrize(("names", "name"), [("perfect-sync", "EyeBlinkLeft"), ("vrm", "Blink_L")])
def test_vmc_holds_through_a_dropout_and_then_rests(marionette, names, name):
    with closing(VmcSink(f"127.0.0.1:{marionette.port}", names)) as sink:
        for frame in (result(0, {"eyeBlinkLeft": 1}), result(0.1), result(1)):
            sink.send(frame)
    (winking, _), (resting, head) = marionette.poses()
    assert {key for key, weight in winking.items() if weight} == {name}
    assert (resting[name], head.magnitude()) == (0, 0)


@pytest.mark.parametrize("address", ["", "0", "70000", "127.0.0.1", "127.0.0.1:port"])
def test_a_bad_vmc_address_is_refused(address):
    with pytest.raises(BadOption, match="like 39539"):
        VmcSink(address)


def test_pylsl_without_its_library_is_explained(tmp_path, monkeypatch):
    (tmp_path / "pylsl.py").write_text("raise RuntimeError('LSL binary library was not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "pylsl", raising=False)
    with pytest.raises(MissingExtra, match="PYLSL_LIB"):
        LslSink("Face", {})


def test_lsl_carries_named_channels_and_markers_on_its_own_clock(server, tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    config = LSL_ON_LOOPBACK.format(port=port, base_port=port + 1, session=uuid.uuid4().hex)
    (tmp_path / "lsl.cfg").write_text(config)
    env = clean_environment({"LSLAPICFG": str(tmp_path / "lsl.cfg")})
    (frames := tmp_path / "frames").mkdir()
    # The smile comes again and again, as the receiver joins at any time.
    save_frames(frames, (["rest"] * 3 + ["left_smile"] * 3) * PATIENCE_S)
    options = ["--url", server.url, "--lsl", "Face", "--fps", "6", "--outputs", "blendshapes"]
    with (
        (tmp_path / "sent").open("w") as printed,  # A pipe would fill, and hold up the sender.
        subprocess.Popen(
            [*RISORIUS, "stream", frames, *options], env=env, stdout=printed
        ) as sender,
    ):
        try:
            receiver = [sys.executable, Path(__file__).with_name("lsl_receiver.py"), "Face"]
            heard = json.loads(subprocess.check_output(receiver, timeout=2 * PATIENCE_S, env=env))
        finally:
            sender.terminate()
    *lines, _ = (tmp_path / "sent").read_text().split("\n")
    sent = {round(r["timestamp"], 3): r["faces"][0] for r in map(json.loads, lines)}
    face = sent[round(heard["event"]["onset"], 3)]
    expected = {"face_id": 0, "flagged": int(bool(face["flags"])), "calibrated": 0}
    for output, pattern in (("pose", "pose_{}"), ("aus", "{}_r"), ("blendshapes", "blendshape_{}")):
        expected |= {pattern.format(name): value for name, value in face[output].items()}
    assert face["aus"]["AU12"] >= 1
    assert pytest.approx(expected, abs=1e-4) in [sample for sample, _ in heard["samples"]]
    # The marker lies a whole number of frames before the sample of the frame that told of it.
    lags = [6 * after_s for _, after_s in heard["samples"]]
    assert any(abs(lag - n_frames) < 0.005 for lag in lags for n_frames in range(6))
