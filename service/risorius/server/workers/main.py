"""The worker process: jobs on standard input, answers on standard output, until the parent goes."""

import logging
import os
import signal
import sys
from contextlib import suppress
from typing import Any, BinaryIO

from risorius.errors import RisoriusError
from risorius.server.logs import configure_logs, log
from risorius.server.workers.jobs import Workbench, WorkerJob
from risorius.server.workers.pipe import pack, read_messages
from risorius_models.errors import ModelError

_READ_BYTES = 2**17  # So that one read takes in an ordinary frame.


def main(log_level: str, log_format: str) -> None:
    # A terminal or an init system signals the whole group; the parent needs us while it drains.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    jobs, answers = _take_pipes()
    configure_logs(log_level, log_format)
    forbid_core_dumps()
    import risorius.pipeline.analyzer  # noqa: F401  The slow part of starting, done while the parent starts.

    bench = Workbench()
    with suppress(ConnectionError), jobs, answers:
        for job in read_messages(jobs):
            answers.writelines(pack(_answer(job, bench)))
            answers.flush()
            del job  # With its picture.


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move the pipes out of the way of any library that prints or reads."""
    pipes = os.fdopen(os.dup(0), "rb", _READ_BYTES), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def forbid_core_dumps() -> None:
    """A crash must not put the picture in hand on disk."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _answer(job: WorkerJob[Any], bench: Workbench) -> object:
    try:
        return job.run(bench)
    except RisoriusError as error:
        return error.with_traceback(None)
    except ModelError as error:
        return RisoriusError(str(error))
    except Exception:
        log("job_failed", logging.ERROR, trace=True, job=type(job).__name__)
        return RisoriusError("the analysis failed; the service's log has the trace")


if __name__ == "__main__":
    main(*sys.argv[1:])
