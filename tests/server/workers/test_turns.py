"""Against a worker that is simulated, so that no clock is involved."""

import asyncio
from collections import Counter

import pytest

from risorius.server.workers.turns import Share, Turns


async def spend(costs_s, total_s, starts_s=None):
    """The time that each client got, when all ask again as soon as they are answered."""
    turns, pipe, spent = Turns(), asyncio.Queue(), Counter()

    async def client(number):
        share = Share()
        while starts_s and spent.total() < starts_s[number]:
            await asyncio.sleep(0)
        while True:
            await turns.take(share)
            pipe.put_nowait((number, share, done := asyncio.Event()))
            await done.wait()
            turns.end(share)

    clients = [asyncio.create_task(client(number)) for number in range(len(costs_s))]
    while spent.total() < total_s:
        number, share, done = await pipe.get()
        for _ in range(4):
            await asyncio.sleep(0)
        spent[number] += costs_s[number]
        share.charge(costs_s[number])
        done.set()
    for task in clients:
        task.cancel()
    return [spent[number] for number in range(len(costs_s))]


@pytest.mark.parametrize("costs_s", [(0.003, 0.003), (0.003, 0.05), (0.002, 0.01, 0.04, 0.1)])
def test_clients_get_equal_time_whatever_their_jobs_cost(costs_s):
    expected = [6 / len(costs_s)] * len(costs_s)
    assert asyncio.run(spend(costs_s, 6)) == pytest.approx(expected, abs=0.15)


def test_late_client_has_saved_nothing_up():
    spent = asyncio.run(spend((0.01, 0.01), 4, starts_s=(0, 2)))
    assert spent == pytest.approx([3, 1], abs=0.05)


def test_cancelled_waiters_hold_no_turn():
    async def scenario():
        turns, shares = Turns(), [Share() for _ in range(4)]
        for share in shares[:2]:
            await turns.take(share)
        granted, waiting = (asyncio.create_task(turns.take(share)) for share in shares[2:])
        await asyncio.sleep(0)
        turns.end(shares[0])
        await asyncio.sleep(0)
        granted.cancel()
        waiting.cancel()
        await asyncio.wait([granted, waiting])
        await asyncio.wait_for(turns.take(shares[0]), 120)
        return granted.cancelled(), waiting.cancelled()

    assert asyncio.run(scenario()) == (True, True)
