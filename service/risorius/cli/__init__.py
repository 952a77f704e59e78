"""The `risorius` command."""

from risorius.cli.analyze import analyze, baseline
from risorius.cli.models import models
from risorius.cli.running import make_app, run
from risorius.cli.serve import serve
from risorius.cli.stream import stream

app = make_app("Facial Action Unit intensities from cameras, videos and pictures.")
app.command()(serve)
app.command()(stream)
app.command()(analyze)
app.command()(baseline)
app.add_typer(models, name="models")


def main() -> None:
    run(app)
