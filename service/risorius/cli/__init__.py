"""The `risorius` command."""

from risorius.cli.analyze import analyze, baseline
from risorius.cli.models import models
from risorius.cli.running import StrictCommand, make_app, run
from risorius.cli.serve import serve
from risorius.cli.stream import stream
from risorius.cli.study import study

app = make_app("Facial Action Unit intensities from cameras, videos and pictures.")
app.command()(serve)
for command in (stream, analyze, study, baseline):
    app.command(cls=StrictCommand)(command)
app.add_typer(models, name="models")


def main() -> None:
    run(app)
