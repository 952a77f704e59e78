"""The `risorius` command."""

from risorius.cli.models import models
from risorius.cli.running import make_app, run

app = make_app("Facial Action Unit intensities from cameras, videos and pictures.")
app.add_typer(models, name="models")


def main() -> None:
    run(app)
