"""Resolves the install from wheels alone for each platform and Python that we name.

`PLATFORMS` is the one list: the README and the installation page must say what it says.
"""

import os
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]


class Platform(NamedTuple):
    name: str
    target: str  # uv's name for it.
    pythons: range  # Minor versions.
    lacks: tuple[str, ...] = ()  # Extras.
    macos: str = ""

    @property
    def python_span(self) -> str:
        return f"3.{self.pythons[0]} to 3.{self.pythons[-1]}"

    @property
    def extras(self) -> list[str]:
        return [extra for extra in EXTRAS if extra not in self.lacks]


# pylsl has a wheel for every platform, but those for ARM Linux and ARM Windows hold no liblsl.
PLATFORMS = [
    Platform("Windows (x86-64)", "x86_64-pc-windows-msvc", range(11, 15)),
    Platform("macOS 14+ (Apple silicon)", "aarch64-apple-darwin", range(11, 15), macos="14.0"),
    Platform("Linux (x86-64)", "x86_64-manylinux_2_28", range(11, 15)),
    Platform("Linux (ARM)", "aarch64-manylinux_2_28", range(11, 15), ("lsl",)),
    Platform("macOS 13 (Apple silicon)", "aarch64-apple-darwin", range(11, 14), macos="13.0"),
    Platform("macOS 13+ (Intel)", "x86_64-apple-darwin", range(11, 14), macos="13.0"),
    Platform("Windows (ARM)", "aarch64-pc-windows-msvc", range(12, 15), ("train", "tables", "lsl")),
]


def sentence() -> str:
    groups = groupby(PLATFORMS, lambda platform: platform.python_span)
    spans = (f"{span} on {', '.join(one.name for one in group)}" for span, group in groups)
    return f"Python {'; '.join(spans)}."


def table() -> str:
    rows = (
        f"| {platform.name} | {platform.python_span} | {', '.join(platform.extras)} |"
        for platform in PLATFORMS
    )
    return "\n".join(["| Platform | Python | Extras |", "|---|---|---|", *rows])


def misstatements() -> Iterator[str]:
    for page, text in {"README.md": sentence(), "docs/installation.md": table()}.items():
        if " ".join(text.split()) not in " ".join((ROOT / page).read_text("utf-8").split()):
            yield f"{page} should say:\n{text}"


def failure(platform: Platform, minor: int, pins: list[str]) -> str:
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "pyproject.toml", *pins]
    command += ["--only-binary=:all:", f"--python={sys.executable}"]
    command += [f"--python-platform={platform.target}", f"--python-version=3.{minor}"]
    command += [f"--extra={extra}" for extra in platform.extras]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": platform.macos}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    case = f"{platform.name}, Python 3.{minor}, {'pinned' if pins else 'plain'}"
    return f"{case}:\n{done.stderr}" if done.returncode else ""


def main() -> None:
    cases = [
        (platform, minor, pins)
        for pins in ([], ["--constraint=constraints.txt", "--group=dev"])
        for platform in PLATFORMS
        for minor in platform.pythons
    ]
    with ThreadPoolExecutor(4) as pool:  # Mostly waiting for the index.
        faults = [*misstatements(), *filter(None, pool.map(lambda case: failure(*case), cases))]
    if faults:
        sys.exit("\n\n".join(faults))
    print(f"{table()}\nplatforms: {len(cases)} installs resolve from wheels alone")


if __name__ == "__main__":
    main()
