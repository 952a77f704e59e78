"""Flags that several commands share."""

from typing import Annotated

import typer

from risorius.errors import BadOption


def flag(text: str, *names: str, metavar: str | None = None) -> object:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


Start = Annotated[str, flag("Begin here: seconds, or m:ss or h:mm:ss.", metavar="TIME")]
End = Annotated[str | None, flag("Stop here.", metavar="TIME")]


def seconds(text: str) -> float:
    parts = text.removesuffix("s").split(":")
    try:
        terms = [float(part) * 60**place for place, part in enumerate(reversed(parts))]
    except ValueError:
        terms = []
    if not 1 <= len(terms) <= 3 or text.startswith("-"):
        raise BadOption(f"a time is seconds (90.5), m:ss (1:30.5) or h:mm:ss, got {text!r}")
    return sum(terms)
