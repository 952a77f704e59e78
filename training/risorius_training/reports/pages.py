"""Self-contained HTML reports, from templates that extend `page.html`."""

import base64
import io
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure


def render_page(template: str, values: dict[str, Any]) -> str:
    environment = Environment(loader=PackageLoader(__package__, ""), autoescape=True)
    style = files("risorius.files.report").joinpath("report.css").read_text("utf-8")
    return environment.get_template(template).render(values, style=style, data_url=data_url)


def data_url(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
