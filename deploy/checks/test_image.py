"""The Dockerfile's own steps without Docker: built under a prefix, then run as it would be.

Needs root, and `BASE_PYTHON`: an interpreter that any user may run, in place of the base image's.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from serving import Server, clean_environment

ROOT = Path(__file__).parents[2]
# Its own network and mounts: all read-only but for an empty /tmp.
CONFINE = """
set -e
ip link set lo up
mount -o remount,bind,ro /
mount -t tmpfs -o mode=1777,noexec,size=64m tmpfs /tmp
"""


class Image:
    """Follows the Dockerfile, with /src and /opt/risorius moved under `prefix`."""

    def __init__(self, prefix):
        self.prefix = prefix
        self.settings = {}
        (prefix / "base").mkdir()
        python = subprocess.check_output(
            [os.environ.get("BASE_PYTHON", "python3"), "-c", "import sys; print(sys.executable)"]
        )
        (prefix / "base/python").symlink_to(Path(python.decode().strip()).resolve())
        text = (ROOT / "docker/Dockerfile").read_text().replace("\\\n", " ")
        for instruction, rest in re.findall(r"^([A-Z]+) (.*)", text, re.MULTILINE):
            self._follow(instruction, re.sub(r"/src\b|/opt/risorius", rf"{prefix}\g<0>", rest))

    def _follow(self, instruction, rest):
        if instruction == "FROM":
            self.environment = {"PATH": f"{self.prefix}/base:/usr/sbin:/usr/bin:/bin"}
        elif instruction == "ENV":
            pairs = rest.replace("$PATH", self.environment["PATH"]).split()
            self.environment |= dict(pair.split("=", 1) for pair in pairs)
        elif instruction == "WORKDIR":
            self.workdir = Path(rest)
            self.workdir.mkdir()
        elif instruction == "COPY" and rest.startswith("--from=build"):
            shutil.rmtree(self.workdir)  # The last stage gets /opt/risorius alone.
        elif instruction == "COPY":
            *sources, target = rest.split()
            for source in sources:
                self._copy(source, self.workdir / target)
        elif instruction == "RUN":
            environment = clean_environment({"PYTHONPATH": ""}) | self.environment
            subprocess.run(rest, shell=True, cwd=self.workdir, env=environment, check=True)
        else:
            self.settings[instruction] = rest

    def _copy(self, source, target):
        assert f"!{source}" in (ROOT / "docker/Dockerfile.dockerignore").read_text().split()
        if (ROOT / source).is_dir():
            shutil.copytree(ROOT / source, target, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            target.mkdir(parents=True, exist_ok=True)
            text = (ROOT / source).read_text().replace("/opt/", f"{self.prefix}/opt/")
            (target / Path(source).name).write_text(text)

    def command(self, instruction):
        return json.loads(re.search(r"\[.*", self.settings[instruction])[0])

    def as_user(self, command):
        user, group = self.settings["USER"].split(":")
        variables = [f"{name}={value}" for name, value in self.environment.items()]
        drop = ["setpriv", "--reuid", user, "--regid", group, "--clear-groups", "--no-new-privs"]
        return [*drop, "env", "-i", "HOME=/", *variables, *command]

    def container(self, *arguments):
        command = self.as_user([*self.command("ENTRYPOINT"), *(arguments or self.command("CMD"))])
        return ["unshare", "--net", "--mount", "sh", "-c", f"{CONFINE}exec {shlex.join(command)}"]


@pytest.fixture(scope="module")
def image():
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        Path(folder).chmod(0o755)
        yield Image(Path(folder))


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.kernel")}


def test_the_image_serves_offline_read_only_and_unprivileged(image):
    def inside(*command):
        entered = ["nsenter", "--target", str(process.pid), "--net", "--mount"]
        return subprocess.run([*entered, *image.as_user(command)], capture_output=True, text=True)

    with subprocess.Popen(image.container(), stderr=subprocess.PIPE, text=True, cwd="/") as process:
        server = Server(process)
        try:
            server.wait_for("ready")
            assert psutil.Process(process.pid).uids().effective != 0
            assert "Read-only file system" in inside("touch", "/var/tmp/x").stderr
            assert inside(*image.command("HEALTHCHECK")).returncode == 0
            assert inside("env", "RISORIUS_PORT=8001", *image.command("HEALTHCHECK")).returncode
            lines = inside("risorius", "stream", "sample").stdout.splitlines()
            assert lines and all(json.loads(line)["faces"] for line in lines)
            # Had a kernel been compiled, the copy of the cache would have changed.
            built = files_in(image.prefix / "opt/risorius/kernels")
            assert built and built == files_in(Path(f"/proc/{process.pid}/root/tmp/kernels"))
            memory = sum(own.memory_full_info().pss for own in (server.parent, *server.workers))
            print(f"{len(server.workers)} workers, {memory / 2**20:.0f} MiB")
        finally:
            status = server.stop()
    assert status == 0


def test_the_image_analyses_files(image):
    table = subprocess.check_output(image.container("analyze", "sample"), text=True, cwd="/")
    assert "AU12_r" in table.partition("\n")[0] and table.count("\n") > 100


def test_the_image_holds_no_training_dependency(image):
    packages = {path.name for path in image.prefix.glob("opt/risorius/venv/lib/*/site-packages/*")}
    assert "numba" in packages
    assert not packages & {"jax", "matplotlib", "pandas", "scipy", "sklearn", "mediapipe"}
