"""HTML reports that need no script and no other file, from templates that extend `page.html`."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader

from risorius.aus import AU_NAMES
from risorius.pipeline import events


def render_page(template: str, values: Mapping[str, Any], package: str = __package__) -> str:
    """`template` lies in the folder of `package`. Every value is escaped."""
    return _environment(package).get_template(template).render(values)


def save_page(path: Path, page: str) -> None:
    path.write_text(page + "\n", encoding="utf-8", errors="backslashreplace")


@cache
def _environment(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(name, "") for name in (package, __package__)])
    environment = Environment(loader=loader, autoescape=True)
    environment.globals.update(au_names=AU_NAMES, events=events, clock=clock)
    environment.filters.update(percent="{:.1%}".format, thousands="{:,}".format)
    return environment


def clock(seconds: float) -> str:
    if round(seconds, 1) < 60:
        return f"{round(seconds, 1):g} s"
    minutes, second = divmod(round(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"
