"""The `risorius-train` command."""

from risorius.cli.running import make_app, run
from risorius.errors import needs_extra
from risorius_training.cli import affect
from risorius_training.cli.bundles import adapt, evaluate, inspect
from risorius_training.cli.recipe import check, default, render
from risorius_training.cli.score import score
from risorius_training.cli.train import ablate, prepare, train

app = make_app("Train, evaluate and inspect Risorius models.")
for command in (prepare, train, ablate, evaluate, adapt, inspect):
    app.command()(command)
for step in (default, render, check, score):
    app.command()(step)
app.add_typer(affect.app, name="affect")


def main() -> None:
    run(needs_extra("train")(app))
