"""Running an iterator on a thread of its own, a little ahead of whoever reads it."""

import threading
import weakref
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from queue import SimpleQueue
from time import perf_counter
from typing import Generic, TypeVar

T = TypeVar("T")

# Items go in batches, so that threads seldom wake each other. A batch is so much work, and not so
# many items, since those that take long to make, such as large frames, also take much memory.
_BATCH_S, _MOST_IN_A_BATCH = 0.008, 8
_BATCHES = 4
MOST_AHEAD = _BATCHES * _MOST_IN_A_BATCH


@contextmanager
def ahead(items: Iterable[T]) -> Iterator[Iterator[T]]:
    """The same items, and after them the same exception. The thread ends with the block."""
    maker = _Maker(items)
    taken = maker.take()
    # Also at exit: a thread must not be left in machine code that the interpreter unloads.
    stop = weakref.finalize(taken, maker.stop)
    try:
        yield taken
    finally:
        stop()


class _Maker(threading.Thread, Generic[T]):
    def __init__(self, items: Iterable[T]) -> None:
        super().__init__(name="risorius-ahead", daemon=True)
        self._items = _closable(items)
        self._made: SimpleQueue[list[T] | BaseException | None] = SimpleQueue()  # None is the end.
        self._room: SimpleQueue[None] = SimpleQueue()
        self._is_wanted = True

    def take(self) -> Iterator[T]:
        # The first may lie far into a file, and Ctrl-C reaches only the caller's thread.
        for first in self._items:
            for _ in range(_BATCHES):
                self._room.put(None)
            self.start()
            yield first
            break
        else:
            return
        while (batch := self._made.get()) is not None:
            if isinstance(batch, BaseException):
                raise batch
            while batch:
                yield batch.pop(0)
            self._room.put(None)

    def stop(self) -> None:
        self._is_wanted = False
        self._room.put(None)
        # The garbage collector may call this on a thread that this one is waiting for.
        if self.is_alive() and not isinstance(threading.current_thread(), _Maker):
            self.join()

    def run(self) -> None:
        end: BaseException | None = None
        try:
            with closing(self._items):
                while self._make_batch():
                    pass
        except BaseException as error:
            end = error
        self._made.put(end)

    def _make_batch(self) -> bool:
        """Whether there may be more."""
        self._room.get()
        batch: list[T] = []
        due = perf_counter() + _BATCH_S
        try:
            while not batch or (len(batch) < _MOST_IN_A_BATCH and perf_counter() < due):
                if not self._is_wanted:
                    raise RuntimeError("reading was stopped")
                batch.append(next(self._items))
        except StopIteration:
            return False
        finally:
            self._made.put(batch)
        return True


def _closable(items: Iterable[T]) -> Generator[T, None, None]:
    yield from items
