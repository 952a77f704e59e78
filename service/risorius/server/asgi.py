"""The service under any ASGI server, such as `hypercorn 'risorius.server.asgi:create_app()'`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

from risorius.server.app import make_app
from risorius.server.settings import Settings
from risorius.server.workers.main import forbid_core_dumps
from risorius.server.workers.pool import Service


def create_app() -> FastAPI:
    """Settings come from the `RISORIUS_*` variables. The app starts its own workers."""
    service = Service(Settings.load({}))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        forbid_core_dumps()
        try:
            await service.spawn_workers()
            supervising = asyncio.create_task(service.supervise(await service.warm_up()))
            try:
                yield
            finally:
                supervising.cancel()
        finally:
            await service.stop_workers()

    return make_app(service, lifespan)
