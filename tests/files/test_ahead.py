import gc
import itertools
import threading

import pytest

from commands import PATIENCE_S, wait_for
from risorius.files.ahead import MOST_AHEAD, ahead


@pytest.fixture
def threads():
    """Gives those that were started since, and still run."""
    before = threading.enumerate()
    return lambda: [t for t in threading.enumerate() if "ahead" in t.name and t not in before]


@pytest.mark.parametrize("count", [0, 1, 2, 9, 500])
def test_items_come_in_order_and_a_fault_after_them(threads, count):
    def failing():
        yield from range(count)
        raise KeyError("late")

    with ahead(range(count)) as items:
        assert list(items) == list(range(count))
    taken = []
    with pytest.raises(KeyError, match="late"), ahead(failing()) as inner, ahead(inner) as items:
        taken.extend(items)
    assert taken == list(range(count)) and not threads()


def test_only_so_many_are_made_ahead_and_leaving_closes_the_source(threads):
    makers, closed = [], []

    def endless():
        try:
            for number in itertools.count():
                makers.append(threading.get_ident())
                yield number
        finally:
            closed.append(True)

    with ahead(endless()) as items:
        for number in itertools.islice(items, 2000):
            assert len(makers) <= number + 1 + MOST_AHEAD
    assert closed and not threads() and threading.get_ident() not in makers[1:]


def test_an_abandoned_reading_may_be_collected_on_one_of_its_own_threads(threads):
    abandoned = threading.Event()

    def source():
        yield 0
        assert abandoned.wait(PATIENCE_S)
        gc.collect()
        yield from itertools.count(1)

    def reading():
        with ahead(source()) as inner, ahead(inner) as items:
            yield from items

    cycle = [reading()]
    cycle.append(cycle)
    assert next(cycle[0]) == 0
    gc.disable()  # So that it does not happen on this one.
    try:
        del cycle
        abandoned.set()
        wait_for(lambda: not threads())
    finally:
        gc.enable()
