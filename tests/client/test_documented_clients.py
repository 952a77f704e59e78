"""The examples in the manual run as printed, but for the port."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from chromium import chromium
from serving import PATIENCE_S, clip_jpegs

DOCS = Path(__file__).parents[2] / "docs"


def example(page, language, index, server):
    blocks = re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    assert "127.0.0.1:8000" in blocks[index]
    return blocks[index].replace("127.0.0.1:8000", f"127.0.0.1:{server.port}")


@pytest.mark.parametrize(
    ("page", "index", "n_lines"),
    [("protocol.md", 0, 2), ("protocol.md", 1, 10), ("client.md", 0, 30), ("client.md", 1, 2)],
)
def test_python_example(server, tmp_path, monkeypatch, capsys, page, index, n_lines):
    (picture := tmp_path / "face.jpg").write_bytes(clip_jpegs()[0])
    (script := tmp_path / "example.py").write_text(example(page, "python", index, server))
    monkeypatch.setattr(sys, "argv", [str(script), str(picture), str(picture)])
    runpy.run_path(str(script))
    frames = re.findall(r"^(\d+) \[\d\.\d+\]$", capsys.readouterr().out, re.MULTILINE)
    assert frames == [str(number) for number in range(n_lines)]


def test_the_trigger_sees_the_smile_and_a_blink(server, capsys):
    exec(example("live-apps.md", "python", 0, server), {})
    assert {line.split()[0] for line in capsys.readouterr().out.splitlines()} == {"smile", "blink"}


def test_javascript_example_and_the_api_page_in_a_browser(server):
    with chromium() as browser:
        page, requested = browser.new_page(), []
        page.set_default_timeout(1000 * PATIENCE_S)
        page.on("request", lambda request: requested.append(request.url))
        page.goto(f"{server.url}/docs")
        page.get_by_text("/v1/baseline").first.wait_for()
        assert all(url.startswith(server.url) for url in requested)

        page.evaluate("""async () => {
            document.body.innerHTML = '<video src="/sample.mp4" muted loop></video>';
            await document.querySelector("video").play();
        }""")
        with page.expect_console_message(lambda line: line.text.startswith("2 ")) as third:
            page.add_script_tag(content=example("protocol.md", "js", 0, server))
        (smile,) = third.value.args[1].json_value()
    assert 0 <= smile <= 5
