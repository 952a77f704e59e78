import subprocess
import sys
from pathlib import Path

from serving import clean_environment


def test_overload_floods_cuts_kills_and_bad_neighbours_lose_nothing():
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.resilience", "--small"],
        cwd=Path(__file__).parents[2],
        env=clean_environment(),
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    passed = [line.partition(":")[0] for line in done.stdout.splitlines()]
    assert passed == [
        "overload",
        "flood",
        "cut",
        "memory",
        "kill",
        "scans",
        "abandoned",
        "photos",
        "large_frames",
        "uploads",
        "half_frames",
        "idle",
    ]
