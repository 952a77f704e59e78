"""The `risorius` command."""

from risorius.cli.running import make_app, run

app = make_app("Facial Action Unit intensities from cameras, videos and pictures.")


def main() -> None:
    run(app)
