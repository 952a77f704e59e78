"""The `risorius-train` command."""

from collections import defaultdict
from typing import Any

from typer.core import TyperGroup

from risorius.cli.running import make_app, run
from risorius.errors import needs_extra
from risorius_training.cli import affect, affect_score
from risorius_training.cli.bundles import adapt, evaluate, inspect
from risorius_training.cli.recipe import check, default, render
from risorius_training.cli.score import score
from risorius_training.cli.train import ablate, prepare, train

_MAINTAINERS = "For maintainers of the default model"


class _Panels(TyperGroup):
    """Lists commands under their panels' names, which Typer does only in its boxed help."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        panels = defaultdict(list)
        room = formatter.width - 6 - max(map(len, self.commands))
        for name, command in self.commands.items():
            panel = getattr(command, "rich_help_panel", None) or "Commands"
            panels[panel].append((name, command.get_short_help_str(room)))
        for panel, rows in panels.items():
            with formatter.section(panel):
                formatter.write_dl(rows)


app = make_app("Train, evaluate and inspect Risorius models.")
app.info.cls = _Panels
for command in (prepare, train, ablate, evaluate, adapt, inspect):
    app.command()(command)
for step in (default, render, check, score):
    app.command(rich_help_panel=_MAINTAINERS)(step)
affect.app.command(rich_help_panel=_MAINTAINERS)(affect_score.score)
app.add_typer(affect.app, name="affect", cls=_Panels)


def main() -> None:
    run(needs_extra("train")(app))
