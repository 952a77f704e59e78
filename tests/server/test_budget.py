import asyncio

import pytest

from risorius.server.budget import Budget
from risorius.server.errors import OverCapacity


def test_large_pictures_share_one_half_and_leave_the_allowances():
    budget = Budget(1000, 5)
    first, second, third = (budget.account() for _ in range(3))
    assert first.try_set(400)
    assert not second.try_set(301)
    assert second.try_set(300)
    assert third.try_set(100)
    assert not third.try_set(101)
    assert budget.held_bytes == 800


def test_picture_over_the_budget_is_served_alone():
    budget = Budget(1000, 5)
    large, other = budget.account(), budget.account()
    assert large.try_set(5000)
    assert not other.try_set(101)
    assert other.try_set(100)


def test_waiter_gets_the_room_that_is_freed_or_is_refused():
    async def scenario():
        budget = Budget(1000, 5)
        holder, waiter = budget.account(), budget.account()
        holder.set(600)
        with pytest.raises(OverCapacity, match="1,000 bytes"):
            await waiter.wait_to_set(200, 0.001)
        asyncio.get_running_loop().call_soon(holder.set, 0)
        await waiter.wait_to_set(200, 60)
        return budget.held_bytes

    assert asyncio.run(scenario()) == 200
