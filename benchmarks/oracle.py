"""The real MediaPipe, in a process and an environment of its own."""

import os
import pickle
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

VERSION = "0.10.21"
# Left alone, glibc may hand each large frame back to the kernel, which can double MediaPipe's time.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(1 << 30), "MALLOC_MMAP_MAX_": "0"}


def add_oracle_option(parser):
    parser.add_argument(
        "--oracle",
        type=Path,
        required=True,
        metavar="PYTHON",
        help=f"the Python of an environment with mediapipe=={VERSION}",
    )


@contextmanager
def open_oracle(python):
    """Yields `call(name, *arguments)`, which runs a function of oracle_worker.py."""
    if not python.is_file():
        sys.exit(f"error: there is no Python at {python}")
    command = [python.absolute(), Path(__file__).with_name("oracle_worker.py")]
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=log, env=os.environ | _KEEP_MEMORY
        ) as process,
    ):

        def call(name, *arguments):
            try:
                pickle.dump((name, arguments), process.stdin)
                process.stdin.flush()
                return pickle.load(process.stdout)
            except (EOFError, BrokenPipeError):
                log.seek(0)
                sys.exit(f"error: MediaPipe failed:\n{log.read().decode(errors='replace')[-2000:]}")

        if (found := call("version")) != VERSION:
            sys.exit(f"error: {python} has mediapipe {found}; the baseline is {VERSION}")
        yield call
