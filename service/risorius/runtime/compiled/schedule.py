"""The order in which steps run, and the memory that they share."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from risorius.arrays import Floats
from risorius.runtime.compiled.emitter import Kernel

_CACHE_LINE = 16  # Floats.


@dataclass(frozen=True)
class Address:
    offset: int  # Floats from the start of the working memory.


@dataclass(eq=False)
class Step:
    """One call of a kernel. As an operand of another step, it stands for its result."""

    kernel: Kernel
    operands: list["Step | Address | Floats"]
    size: int
    margin: int = 0  # Zeros on each side of the result.
    after: list["Step"] = field(default_factory=list)  # Steps that it reads through addresses.
    together: list["Step"] = field(default_factory=list)  # Steps to run in one go, itself included.
    offset: int | None = None

    @property
    def sources(self) -> list["Step"]:
        return [operand for operand in self.operands if isinstance(operand, Step)] + self.after


class Memory:
    """Hands out places in a working memory that starts as zeros."""

    def __init__(self) -> None:
        self.size = 0

    def reserve(self, size: int, margin: int = 0) -> int:
        start = self.size + _whole_lines(margin)
        self.size = start + _whole_lines(size + margin)
        return start

    def pin(self, step: Step) -> int:
        """Give a step's result a place that nothing else will use."""
        if step.offset is None:
            step.offset = self.reserve(step.size, step.margin)
        return step.offset

    def share(self, steps: list[Step]) -> None:
        """Place the other results, each where one of its shape died last: that place is cached."""
        readers = Counter(source for step in steps for source in step.sources)
        movable = {step for step in steps if step.offset is None}
        free: dict[tuple[int, int], list[int | None]] = defaultdict(list)
        for step in steps:
            if step in movable and free[step.size, step.margin]:
                step.offset = free[step.size, step.margin].pop()
            self.pin(step)
            for source in step.sources:
                readers[source] -= 1
                if not readers[source] and source in movable:
                    free[source.size, source.margin].append(source.offset)


def depth_first(outputs: Iterable[Step]) -> list[Step]:
    """Every step that the outputs need, each as late as possible."""
    ordered: dict[Step, None] = {}

    def visit(step: Step) -> None:
        if step not in ordered:
            group = step.together or [step]
            for member in group:
                for source in member.sources:
                    visit(source)
            ordered.update(dict.fromkeys(group))

    for output in outputs:
        visit(output)
    return list(ordered)


def _whole_lines(floats: int) -> int:
    return -(-floats // _CACHE_LINE) * _CACHE_LINE
