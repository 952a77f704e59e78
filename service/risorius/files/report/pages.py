"""HTML reports that need no script and no other file, from templates that extend `page.html`."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader

from risorius.aus import AU_NAMES


def render_page(template: str, values: Mapping[str, Any], package: str = __package__) -> str:
    """`template` lies in the folder of `package`. Every value is escaped."""
    return _environment(package).get_template(template).render(values)


@cache
def _environment(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(name, "") for name in (package, __package__)])
    environment = Environment(loader=loader, autoescape=True)
    environment.globals["au_names"] = AU_NAMES
    return environment
