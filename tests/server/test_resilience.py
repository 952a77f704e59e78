import subprocess
import sys
from pathlib import Path

from serving import clean_environment

# The others have tests of their own, which are quicker.
CHECKS = ["overload", "flood", "cut", "memory", "kill", "scans", "abandoned", "idle"]


def test_overload_floods_cuts_kills_and_bad_neighbours_lose_nothing():
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.resilience", "--small", *CHECKS],
        cwd=Path(__file__).parents[2],
        env=clean_environment(),
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    assert [line.partition(":")[0] for line in done.stdout.splitlines()] == CHECKS
