"""What both commands share: plain help, the version, and errors as one line."""

import sys
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from risorius import __version__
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
    app.callback()(_main)
    return app


class StrictCommand(TyperCommand):
    """Refuses an option that takes one value and is given twice; else the last would win."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                is_span = option.name in ("start", "end")
                hint = (
                    "; for several stretches, list them in a sheet for `risorius study`" * is_span
                )
                ctx.fail(f"{option.opts[0]} is given {count} times, and takes one value{hint}")
        return super().parse_args(ctx, args)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"risorius {__version__}")
        raise typer.Exit


def _main(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the release.", is_eager=True, callback=_print_version
        ),
    ] = False,
) -> None:
    pass


def run(app: Callable[[], object]) -> None:
    try:
        app()
    except (RisoriusError, ModelError, OSError) as error:
        sys.exit(f"error: {error}")
