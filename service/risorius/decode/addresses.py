"""A network camera's address, and a name for it that is safe to show."""

import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote

from risorius.errors import BadOption

SCHEMES = ("rtsp", "rtsps", "http", "https")
# One slash is what is left of an address that has been through `Path`.
_SCHEME = re.compile(r"([a-z][a-z0-9+]+):[/\\]+", re.IGNORECASE)
# People type passwords as they are, "@", "/" and "#" included, so a URL parser would split them
# wrongly and show a part. The login is the least that leaves a host, and no "@" but in a value.
_PARTS = re.compile(
    r"(?:(?P<login>.*?)@)??(?P<host>(?:[\w.-]+|\[[\w:.%]+\])(?::\d+)?)(?P<rest>[/?][^@]*(?:=.*)?)?",
    re.DOTALL,
)
# Some cameras take the password in the query, and some as "/user=a&password=b" in the path.
_PLAIN_PATH = re.compile(r"(?:/[\w.~-]*(?=[/?]|$))*")


@dataclass(frozen=True)
class CameraAddress:
    name: str  # Without the login, the query, and any part of the path that holds settings.
    url: str = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Self:
        start = _SCHEME.match(text)
        scheme = start[1].lower() if start else ""
        if start is None or scheme not in SCHEMES:
            raise BadOption(f"a camera's address starts with {'://, '.join(SCHEMES)}://")
        parts = _PARTS.fullmatch(text[start.end() :].strip())
        if parts is None:
            raise BadOption(f"a camera's address looks like {scheme}://user:password@host:554/path")
        login = f"{quote(parts['login'], safe='%:')}@" if parts["login"] else ""
        host, rest = parts["host"], parts["rest"] or ""
        path = _PLAIN_PATH.match(rest)
        return cls(f"{scheme}://{host}{path[0] if path else ''}", f"{scheme}://{login}{host}{rest}")


def is_address(text: str) -> bool:
    return _SCHEME.match(text) is not None
