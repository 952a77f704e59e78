"""One budget for the bytes of every picture that is arriving, waiting or being analysed."""

import asyncio

from risorius.server.errors import OverCapacity


class Budget:
    """Half is set aside in equal allowances, so that large pictures cannot shut out small ones.

    What an account holds beyond its allowance comes from the other half. An account that has that
    half to itself may overdraw it, so any picture within the limits can be served.
    """

    def __init__(self, limit_bytes: int, n_accounts: int) -> None:
        self.limit_bytes = limit_bytes
        self.allowance = limit_bytes // 2 // n_accounts
        self.held_bytes = 0
        self.shared_bytes = 0
        self.freed = asyncio.Event()

    def account(self) -> "Account":
        return Account(self)


class Account:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.allowance = budget.allowance
        self._held = self._shared = 0

    def set(self, n_bytes: int) -> None:
        """For bytes that are in memory already, or no longer."""
        budget, shared = self._budget, max(n_bytes - self.allowance, 0)
        if shared < self._shared:
            budget.freed.set()
        budget.held_bytes += n_bytes - self._held
        budget.shared_bytes += shared - self._shared
        self._held, self._shared = n_bytes, shared

    def try_set(self, n_bytes: int) -> bool:
        shared, others = n_bytes - self.allowance, self._budget.shared_bytes - self._shared
        if shared > self._shared and others and others + shared > self._budget.limit_bytes // 2:
            return False
        self.set(n_bytes)
        return True

    async def wait_to_set(self, n_bytes: int, timeout_s: float) -> None:
        if self.try_set(n_bytes):
            return
        try:
            async with asyncio.timeout(timeout_s):
                while not self.try_set(n_bytes):
                    self._budget.freed.clear()
                    await self._budget.freed.wait()
        except TimeoutError:
            raise OverCapacity(
                f"the service has no room for a picture this large among the "
                f"{self._budget.limit_bytes:,} bytes that it buffers; try again"
            ) from None
