"""The JavaScript client as npm packs it, in Node. The page's tests run it in a browser."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import get_args, get_type_hints

import cv2
import pytest

from actors import stage
from portraits import render
from risorius import protocol, results
from risorius.arkit import BLENDSHAPES
from risorius.options import OUTPUTS, Options
from serving import PATIENCE_S, clean_environment

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def node(tmp_path_factory, server):
    """Runs a script in a project that has the packed client."""
    if not (shutil.which("node") and shutil.which("npm")):
        pytest.skip("Node and npm are not installed")
    project = tmp_path_factory.mktemp("project")
    quiet = ["--offline", "--no-update-notifier", "--no-audit", "--no-fund", "--silent"]
    (project / "package.json").write_text("{}")
    packed = subprocess.check_output(["npm", "pack", ROOT, *quiet], cwd=project, text=True)
    subprocess.run(["npm", "install", f"./{packed.strip()}", *quiet], cwd=project, check=True)
    pictures = {
        "pair": stage("actor", "sitter"),
        "swapped": stage("sitter", "actor"),
        "alone": stage("actor", None),
        "other": stage(None, "sitter"),
        "wink": render("left_wink"),
        "far": cv2.copyMakeBorder(cv2.resize(render("rest"), (96, 96)), 620, 4, 1180, 4, 0),
    }
    for name, picture in pictures.items():
        cv2.imwrite(str(project / f"{name}.jpg"), picture)
    environment = clean_environment({"SERVICE": server.url, "PICTURES": str(project)})
    is_old = subprocess.check_output(["node", "-p", "typeof WebSocket"]).startswith(b"undefined")

    def run(script, *arguments):
        (project / "script.mjs").write_text(script)
        command = ["node", *["--experimental-websocket"] * is_old, "script.mjs", *arguments]
        done = subprocess.run(
            command,
            cwd=project,
            env=environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_in_node(node):
    assert re.search(r"\bpass [1-9]", node(Path(__file__).with_name("node_client.mjs").read_text()))


def test_the_manuals_node_example(node, server):
    blocks = re.findall(r"```js\n(.*?)```", (ROOT / "docs/javascript.md").read_text(), re.DOTALL)
    (script,) = [block for block in blocks if "node:fs" in block]
    printed = node(script.replace("http://127.0.0.1:8000", server.url), "wink.jpg", "wink.jpg")
    assert printed.splitlines() == ["0 [ 1 ]", "1 [ 1 ]"]


def test_the_declarations_name_all_that_the_service_sends():
    text = (ROOT / "service/risorius/server/static/risorius.d.ts").read_text()
    kinds = results.Result, results.FaceResult, results.Notice, results.Event, results.Latency
    kinds += protocol.ModelInfo, protocol.Ready, protocol.Limits
    names = {*OUTPUTS, *Options.model_fields, *get_args(results.Flag)}
    names |= {re.sub("(Left|Right)$", "", name) for name in BLENDSHAPES}
    for kind in kinds:
        hints = get_type_hints(kind)
        names |= {*hints, *get_args(hints.get("type")), *get_args(hints.get("code"))}
    assert not names - set(re.findall(r"\w+", text))
