"""`risorius models`: the face networks on this machine."""

from pathlib import Path
from typing import Annotated

import typer

from risorius.cli.running import make_app

models = make_app("Manage the face networks, which are downloaded once.")


@models.command()
def fetch(
    wheel: Annotated[
        Path | None,
        typer.Argument(help="The mediapipe 0.10.21 wheel, for a machine with no package index."),
    ] = None,
) -> None:
    """Download, convert and compile now, so that later starts are quick and need no network.

    Files go to the user's cache folder, or to RISORIUS_NETWORKS_DIR.
    """
    from risorius.features.vision import blueprint
    from risorius.pipeline.analyzer import Analyzer
    from risorius.runtime import prepare_networks
    from risorius_models.bundle import load_bundle
    from risorius_models.networks import networks_folder

    encoder = load_bundle().encoder
    prepare_networks(wheel, [blueprint(encoder.vision)] if encoder and encoder.vision else [])
    Analyzer().warm_up()  # numba keeps the kernels that this compiles.
    typer.echo(f"The face networks are ready in {networks_folder()}")
