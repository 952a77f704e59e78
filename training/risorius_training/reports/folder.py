"""The folder that takes a run's results."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from risorius.errors import BadOption
from risorius_models.atomic import check_replaceable, claim_folder
from risorius_models.bundle import check_destination

_REPORT_FILES = ("report.json", "report.html", "predictions.csv")


@contextmanager
def claim_results(folder: Path, *, overwrite: bool, with_bundle: bool = False) -> Iterator[None]:
    """Hold this around a whole run, so that no work is lost to its folder or to another run."""
    lineage = [folder, *folder.absolute().parents]
    new = [path for path in lineage if not path.exists()]
    if not (nearest := lineage[len(new)]).is_dir():
        raise BadOption(f"{nearest} is a file; the results need a folder")
    if not os.access(nearest, os.W_OK):
        raise BadOption(f"{nearest} is not writable")
    try:
        with claim_folder(folder):
            if with_bundle:
                check_destination(folder)
            for name in (*_REPORT_FILES, *["manifest.json"] * with_bundle):
                if not overwrite and (folder / name).exists():
                    raise BadOption(
                        f"{folder} already holds {name}; name another folder or add --overwrite"
                    )
                check_replaceable(folder / name)
            yield
    finally:
        with suppress(OSError):  # Only those that a failed run has left empty.
            for path in new:
                path.rmdir()
