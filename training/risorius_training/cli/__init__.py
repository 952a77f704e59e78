"""The `risorius-train` command."""

from risorius.cli.running import make_app, run
from risorius.errors import needs_extra

app = make_app("Train, evaluate and inspect Risorius models.")


def main() -> None:
    run(needs_extra("train")(app))
