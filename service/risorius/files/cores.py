"""How many cores a run uses, and which of its inputs get more than one."""

from risorius.cpus import usable_cpus
from risorius.errors import BadOption

_WELL_OVER = 1.25


def cores_to_use(workers: int | None) -> int:
    if workers is not None and workers < 1:
        raise BadOption(f"workers must be 1 or more, got {workers}")
    return workers or usable_cpus()


def outlasts_the_rest(weight: int, total: int, cores: int) -> bool:
    """Whether so much of the work is well over a core's share, so that others would wait for it."""
    return weight > _WELL_OVER * total / cores
