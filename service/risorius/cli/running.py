"""What both commands share: plain help, and errors as one line."""

import sys
from collections.abc import Callable

import typer

from risorius.errors import RisoriusError
from risorius_models.errors import ModelError


def make_app(summary: str) -> typer.Typer:
    app = typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)
    return app


def run(app: Callable[[], object]) -> None:
    try:
        app()
    except (RisoriusError, ModelError, OSError) as error:
        sys.exit(f"error: {error}")
