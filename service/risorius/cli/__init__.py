"""The `risorius` command."""

from risorius.cli.analyze import analyze, baseline
from risorius.cli.models import models
from risorius.cli.running import make_app, run

app = make_app("Facial Action Unit intensities from cameras, videos and pictures.")
app.command()(analyze)
app.command()(baseline)
app.add_typer(models, name="models")


def main() -> None:
    run(app)
