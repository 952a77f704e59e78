"""Who may use the service: API keys and origins."""

from hmac import compare_digest

from starlette.requests import HTTPConnection

from risorius.server.errors import OriginForbidden, Unauthorized
from risorius.server.settings import Settings

SUBPROTOCOL = "risorius"
_KEY_PREFIX = "key."


def check_access(connection: HTTPConnection, settings: Settings) -> None:
    _check_origin(connection, settings.allow_origins)
    if not settings.api_keys:
        return
    keys = [key.get_secret_value().encode() for key in settings.api_keys]
    offers = [offer.encode("latin-1") for offer in _offered_keys(connection)]
    if not any(compare_digest(offer, key) for offer in offers for key in keys):
        raise Unauthorized(
            "the API key is wrong"
            if offers
            else "an API key is needed: send the header 'Authorization: Bearer KEY' or, from a "
            f"browser's WebSocket, the subprotocols '{SUBPROTOCOL}' and '{_KEY_PREFIX}KEY'"
        )


def _check_origin(connection: HTTPConnection, allowed: tuple[str, ...]) -> None:
    """CORS stops neither a WebSocket nor a form post. Only browsers send an origin."""
    if not (origin := connection.headers.get("origin", "").lower()):
        return
    host = connection.headers.get("host", "").lower()
    if origin not in (f"http://{host}", f"https://{host}", *allowed) and "*" not in allowed:
        raise OriginForbidden(
            f"pages from {origin:.100} may not use this service; see its option --allow-origin"
        )


def _offered_keys(connection: HTTPConnection) -> list[str]:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    offers = [connection.headers.get("x-api-key", ""), token if scheme.lower() == "bearer" else ""]
    subprotocols: list[str] = connection.scope.get("subprotocols", [])
    offers += [name[len(_KEY_PREFIX) :] for name in subprotocols if name.startswith(_KEY_PREFIX)]
    return [offer.strip() for offer in offers if offer.strip()]
