"""The errors that only a service can have."""

from risorius.errors import ClientError, RisoriusError


class BadMessage(ClientError):
    code = "bad_message"


class Unauthorized(ClientError):
    code = "unauthorized"
    status = 401


class OriginForbidden(ClientError):
    code = "origin_forbidden"
    status = 403


class OutputForbidden(ClientError):
    code = "output_forbidden"
    status = 403


class IdleTimeout(ClientError):
    code = "idle_timeout"
    status = 408


class UpgradeRequired(ClientError):
    code = "upgrade_required"
    status = 426


class Abandoned(ClientError):
    """Nobody is left to read this one; it is only counted."""

    code = "abandoned"


class Unavailable(RisoriusError):
    """The same request may succeed a moment later."""

    status = 503


class OverCapacity(Unavailable):
    code = "over_capacity"


class NotReady(Unavailable):
    code = "not_ready"


class WorkerFailed(Unavailable):
    code = "worker_failed"
