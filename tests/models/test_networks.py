import hashlib
import os
import shutil
import subprocess
import sys
import zipfile

import onnx
import pytest

from risorius_models import networks, wheel
from risorius_models.errors import ModelError
from risorius_models.networks import NETWORK_NAMES, fetch_networks, network_path


@pytest.fixture(scope="module")
def real_folder():
    return network_path("mesh").parent


@pytest.fixture
def folder(real_folder, tmp_path, monkeypatch):
    """An empty networks folder, with pip confined to the local folder `index`."""
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    (tmp_path / "index").mkdir()
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "index"))
    monkeypatch.setenv("RISORIUS_NETWORKS_DIR", str(tmp_path / "my networks"))
    return tmp_path / "my networks"


@pytest.fixture
def small_wheel(real_folder, folder):
    """The real networks in a wheel that has nothing else, and so has another hash."""
    path = folder.parent / "index" / wheel.WHEEL_NAME
    with zipfile.ZipFile(path, "w") as archive:
        for name, member in wheel.MEMBERS.items():
            archive.write(real_folder / f"{name}.tflite", member)
        about = "mediapipe-0.10.21.dist-info"
        archive.writestr(
            f"{about}/METADATA", "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21\n"
        )
        archive.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\n")
    return path


@pytest.fixture
def trusted_wheel(small_wheel, monkeypatch):
    monkeypatch.setattr(wheel, "WHEEL_SHA256", hashlib.sha256(small_wheel.read_bytes()).hexdigest())
    return small_wheel


@pytest.fixture
def kept(real_folder, folder):
    """A folder that has been used before."""
    folder.mkdir()
    for name in NETWORK_NAMES:
        stem = networks.converted_path(name).stem
        for file in (f"{name}.tflite", f"{stem}.onnx", f"{stem}.sha256"):
            shutil.copy(real_folder / file, folder)
    return folder


def contents(folder):
    return [path for path in folder.iterdir() if path.name != ".lock"]


def test_first_use_downloads_and_converts_to_valid_onnx(folder, trusted_wheel):
    for name in NETWORK_NAMES:
        assert network_path(name).parent == folder
        onnx.checker.check_model(network_path(name), full_check=True)
    assert {path.suffix for path in contents(folder)} == {".tflite", ".onnx", ".sha256"}


@pytest.mark.parametrize("place", ["variables", "file"])
def test_settings_for_installing_do_not_stop_the_download(folder, small_wheel, monkeypatch, place):
    pins = folder.with_name("pins.txt")
    pins.write_text("mediapipe==0.10.35\n")
    settings = {"constraint": pins, "require-hashes": "true", "no-binary": ":all:"}
    if place == "file":
        lines = (f"{name} = {value}\n" for name, value in settings.items())
        folder.with_name("pip.conf").write_text("[download]\n" + "".join(lines))
        settings = {"config-file": folder.with_name("pip.conf")}
        monkeypatch.setenv("XDG_CONFIG_DIRS", str(folder))
    for name, value in settings.items():
        monkeypatch.setenv(f"PIP_{name.upper().replace('-', '_')}", str(value))
    folder.mkdir()
    assert wheel.download_wheel(folder).read_bytes() == small_wheel.read_bytes()


def test_workers_that_start_together_download_once(folder, trusted_wheel):
    (folder / ".download-killed").mkdir(parents=True)
    script = (
        f"from risorius_models import networks, wheel; wheel.WHEEL_SHA256 = {wheel.WHEEL_SHA256!r};"
        "networks.network_path('mesh')"
    )
    command = [sys.executable, "-c", script]
    workers = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(3)]
    said = "".join(worker.communicate(timeout=200)[1] for worker in workers)
    assert [worker.returncode for worker in workers] == [0, 0, 0], said
    assert said.count("Downloading the face networks") == 1
    assert not list(folder.glob(".download-*"))


def test_download_with_another_hash_is_refused(folder, small_wheel):
    with pytest.raises(ModelError, match="is not an intact mediapipe"):
        network_path("mesh")
    assert not contents(folder)


def test_no_index_explains_the_way_by_hand(folder):
    with pytest.raises(
        ModelError,
        match=r"(?s)Could not find a version.*pip download.*risorius models fetch mediapipe-0",
    ):
        network_path("mesh")


def test_wheel_brought_by_hand_needs_no_index(folder, trusted_wheel):
    fetch_networks(trusted_wheel.rename(folder.parent / "renamed.zip"))
    assert network_path("mesh").is_file()


def test_changed_converter_converts_again_without_a_download(kept, monkeypatch):
    before = network_path("mesh")
    monkeypatch.setattr(networks, "source_digest", lambda folder: "changed")
    assert network_path("mesh") != before
    assert network_path("mesh").stat().st_size > 1_000_000
    assert before.is_file()  # Another installation may be about to read it.


def test_what_no_installation_has_used_for_a_month_is_removed(kept, monkeypatch):
    used, unused = network_path("mesh"), network_path("detector_full")
    for path in kept.iterdir():
        os.utime(path, (0, 0))
    network_path("mesh")
    monkeypatch.setattr(networks, "source_digest", lambda folder: "changed")
    network_path("mesh")
    assert len(list(kept.glob(f"{used.stem}*"))) == 2 and not list(kept.glob(f"{unused.stem}*"))


def test_source_digest_follows_the_source(tmp_path):
    digests = set()
    for text in ("x = 1", "x = 2"):
        (tmp_path / text).mkdir()
        (tmp_path / text / "module.py").write_text(text)
        digests.add(networks.source_digest(tmp_path / text))
    assert len(digests) == 2


def test_processes_repair_a_cut_off_file_at_the_same_time(kept):
    path = network_path("mesh")
    path.write_bytes(path.read_bytes()[:1000])
    script = "import onnx, risorius_models.networks as n; onnx.load(n.network_path('mesh'))"
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(2)]
    assert [process.wait(120) for process in processes] == [0, 0]
    assert not [path for path in contents(kept) if path.name.startswith(".")]


def test_damaged_original_is_not_converted(kept):
    (kept / "mesh.tflite").write_bytes(b"junk")
    with pytest.raises(ModelError, match="could not download"):
        fetch_networks()


def test_unusable_folder_names_the_setting(folder):
    folder.write_text("a file")
    with pytest.raises(ModelError, match="Set RISORIUS_NETWORKS_DIR"):
        network_path("mesh")


def test_unknown_network_lists_the_known_ones():
    with pytest.raises(ModelError, match="there are detector_short, detector_full, mesh"):
        network_path("iris")


def run_fetch(*arguments):
    command = [sys.executable, "-c", "from risorius.cli import main; main()", "models", "fetch"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True)


def test_command_reports_a_missing_wheel_in_one_line(folder):
    finished = run_fetch("absent.whl")
    assert finished.returncode == 1
    assert finished.stderr.startswith("error: cannot read absent.whl")
    assert finished.stderr.count("\n") == 1


def test_command_prepares_the_folder(kept, real_folder):
    for compiled in real_folder.glob(f"*{network_path('mesh').stem[4:]}*.program"):
        shutil.copy(compiled, kept)  # Only to save time.
    network_path("mesh").unlink()
    finished = run_fetch()
    assert finished.returncode == 0, finished.stderr
    assert str(kept) in finished.stdout
    assert len(list(kept.glob("*.onnx"))) == 3
