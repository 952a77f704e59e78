"""The names that 0.1.0's manual shows. Removing one needs an upgrade step in the changelog."""

from pathlib import Path
from pkgutil import resolve_name

import pytest
from typer.main import get_command

import risorius.cli
import risorius_training.cli

APPS = {"risorius": risorius.cli.app, "risorius-train": risorius_training.cli.app}
COMMANDS = Path(__file__).with_name("data").joinpath("commands.txt").read_text().splitlines()
CLIENT = "analyze baseline model stream"
CLIENT_STREAM = "process map step send receive calibrate resting_photo baseline set_baseline reset"
NAMES = {
    "risorius:": "SAMPLE_CLIP analyze",
    "risorius:Analyzer": "analyze stream baseline warm_up info",
    "risorius:Stream": "process calibrate baseline set_baseline reset",
    "risorius:Baseline": "load save",
    "risorius.client:": "ConnectionFailed ServiceError",
    "risorius.client:Client": CLIENT,
    "risorius.client:AsyncClient": CLIENT,
    "risorius.client:RemoteStream": CLIENT_STREAM,
    "risorius.client:AsyncRemoteStream": CLIENT_STREAM,
    "risorius.decode:": "read_video",
    "risorius.errors:ClientError": "code",
    "risorius_models.bundle:": "load_bundle save_bundle",
    "risorius_models.errors:": "ModelError",
    "risorius_training:IRKR": "fit predict",
    "risorius_training:LassoMLKR": "fit predict",
}


@pytest.mark.parametrize("home", NAMES)
def test_python_names_are_where_they_were(home):
    found = resolve_name(home)
    assert [name for name in NAMES[home].split() if not hasattr(found, name)] == []


@pytest.mark.parametrize("line", COMMANDS, ids=lambda line: line.partition(":")[0])
def test_commands_keep_their_options(line):
    (program, *words), options = (part.split() for part in line.split(":"))
    command = get_command(APPS[program])
    for word in words:
        command = command.commands[word]
    offered = {name for option in command.params for name in option.opts + option.secondary_opts}
    assert set(options) <= offered
