import os
import subprocess
import sys

KERNELS = """
from risorius.jit import kernel
from toy.middle import (
    GAIN,
)

@kernel
def scaled(x):
    return GAIN * x
"""
SCRIPT = "from toy.kernels import scaled; print(scaled(10), len(scaled.stats.cache_hits))"


def test_kernels_are_kept_until_a_file_they_draw_on_changes_or_they_are_damaged(tmp_path):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", SCRIPT]
        value, hits = subprocess.check_output(command, cwd=tmp_path, env=environment).split()
        return int(value), "kept" if int(hits) else "compiled"

    toy = tmp_path / "toy"
    toy.mkdir()
    (toy / "kernels.py").write_text(KERNELS)
    (toy / "middle.py").write_text("from toy import far\nGAIN = far.GAIN")
    (toy / "far.py").write_text("GAIN = 2")
    assert run() == (20, "compiled")

    (toy / "far.py").write_text("GAIN = 3")
    assert run() == (30, "compiled")

    [entry] = (tmp_path / "cache").rglob("*.kernel")  # The stale one is gone.
    data = bytearray(entry.read_bytes())
    data[len(data) // 4] ^= 1
    entry.write_bytes(data)
    assert run() == (30, "compiled")

    (toy / "unrelated.py").write_text("GAIN = 4")
    assert run() == (30, "kept")
