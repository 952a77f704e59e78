import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from risorius_models.atomic import (
    InUse,
    check_replaceable,
    claim,
    claim_folder,
    publish,
    staging,
    write_atomically,
)

HOLDER = """
import sys, pathlib
from risorius_models.atomic import claim, claim_folder, staging
path = pathlib.Path(sys.argv[1])
with claim_folder(path.parent), claim(path), staging(path) as folder:
    (folder / "half").touch()
    print(flush=True)
    sys.stdin.read()
"""


def test_a_live_run_keeps_its_claims_and_its_staging_and_a_killed_one_does_not(tmp_path):
    path, pipes = tmp_path / "a.csv", {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, path], **pipes) as holder:
        holder.stdout.readline()
        for held in (claim(path), claim(tmp_path / "A.CSV"), claim_folder(tmp_path)):
            with pytest.raises(InUse, match="another run is writing"), held:
                pass
        with ThreadPoolExecutor() as threads:
            waiting = threads.submit(write_atomically, path, b"mine")
            write_atomically(tmp_path / "b.csv", b"")
            with pytest.raises(TimeoutError):
                waiting.result(timeout=0.1)
            assert len(list(tmp_path.glob("*/half"))) == 1
            holder.kill()
    with claim(path), claim_folder(tmp_path):
        assert path.read_bytes() == b"mine"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.csv", "b.csv"]


def test_claims_exclude_one_another_although_their_files_come_and_go(tmp_path):
    count = tmp_path / "count"
    count.write_text("0")

    def add(_):
        with claim(count, wait=True):
            count.write_text(str(int(count.read_text()) + 1))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add, range(200)))
    assert count.read_text() == "200"


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
def test_permissions_are_the_ordinary_ones_or_those_that_the_user_set(tmp_path):
    (tmp_path / "plain").mkdir()
    with staging(tmp_path / "a") as folder:
        assert folder.stat().st_mode == (tmp_path / "plain").stat().st_mode
    (tmp_path / "a").touch(0o600)
    write_atomically(tmp_path / "a", b"new")
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


def test_a_file_that_is_held_open_is_found_out_first_and_costs_no_result(tmp_path, monkeypatch):
    def refusing(real):
        def method(self, *arguments):
            if tmp_path / "a.csv" in (self, *arguments):
                raise PermissionError
            return real(self, *arguments)

        return method

    (tmp_path / "a.csv").write_text("old")
    with monkeypatch.context() as windows:
        for name in ("open", "replace"):
            windows.setattr(Path, name, refusing(getattr(Path, name)))
        with pytest.raises(InUse, match="open in another program"):
            check_replaceable(tmp_path / "a.csv")
        with staging(tmp_path / "a.csv") as folder:
            for name in ("a.csv", "b.html"):
                (folder / name).open("w").close()
            with pytest.raises(InUse, match=r"kept as .*a \(1\)\.csv"):
                publish(folder, tmp_path)
    found = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert found == {"a.csv": "old", "a (1).csv": "", "b.html": ""}
