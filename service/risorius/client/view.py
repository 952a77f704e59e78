"""A stream's newest result, drawn in a terminal."""

import time
from collections import Counter, deque
from collections.abc import Mapping

from rich.bar import Bar
from rich.console import Console, ConsoleOptions, Group, RenderResult
from rich.table import Table
from rich.text import Text

from risorius.aus import AU_NAMES, MAX_INTENSITY
from risorius.protocol import Reply
from risorius.results import FaceResult, Result

_PASSING = ("person_changed", "not_resting")


class TerminalView:
    """A renderable for `rich.live.Live`, which redraws it from a thread of its own."""

    def __init__(self, title: str) -> None:
        self.counts: Counter[str] = Counter()
        self._title = title
        self._result: Result | None = None
        self._error = ""
        self._told = ""  # The latest of the notices that come only once.
        self._times: deque[float] = deque(maxlen=30)

    def add(self, reply: Reply) -> None:
        self.counts[reply["type"]] += 1
        if reply["type"] == "result":
            self._result = reply
            self._times.append(time.monotonic())
            for notice in reply.get("notices", ()):
                if notice["code"] in _PASSING:
                    self._told = f"{reply['timestamp']:.1f} s: {notice['message']}"
        elif reply["type"] == "error":
            self._error = f"frame {reply.get('frame')}: {reply['message']}"

    def summary(self) -> str:
        counts = self.counts
        return f"{counts['result']} analysed, {counts['dropped']} dropped, {counts['error']} failed"

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        result = self._result
        yield Text.assemble((self._title, "bold"), "  ", (self._status(result), "dim"))
        if result and result["faces"]:
            faces = Table.grid(padding=(0, 3), expand=True)
            shown = result["faces"][: max(options.max_width // 48, 1)]
            for _ in shown:
                faces.add_column(ratio=1)
            faces.add_row(*map(_face, shown))
            yield faces
            if hidden := len(result["faces"]) - len(shown):
                yield Text(f"and {hidden} more; widen the terminal, or use --json", "dim")
        elif result is None:
            yield Text("Waiting for the first result", "yellow")
        notices = result.get("notices", []) if result else []
        lasting = [notice["message"] for notice in notices if notice["code"] not in _PASSING]
        yield from (Text(line, "yellow") for line in (*lasting, self._told) if line)
        if self._error:
            yield Text(self._error, "red")

    def _status(self, result: Result | None) -> str:
        if result is None:
            return ""
        span_s = self._times[-1] - self._times[0]
        fps = (len(self._times) - 1) / span_s if span_s else 0
        latency_ms = result["latency_ms"]["total"]
        return f"{result['timestamp']:.1f} s  {fps:.0f} fps  {latency_ms:.1f} ms  {self.summary()}"


def _face(face: FaceResult) -> Group:
    notes = ["calibrated"] * face["calibrated"] + [flag.replace("_", " ") for flag in face["flags"]]
    angles = f"  {_listed(face['pose'], '+.0f')}  "
    heading = Text.assemble((f"Face {face['id']}", "bold"), angles, (", ".join(notes), "yellow"))
    bars = Table.grid(padding=(0, 1))
    for name, value in face["aus"].items():
        bar = Bar(MAX_INTENSITY, 0, value, color="green" if value >= 1 else "grey50")
        bars.add_row(Text(f"{name} {AU_NAMES.get(name, '')}", no_wrap=True), f"{value:.1f}", bar)
    bars.columns[0].no_wrap = bars.columns[1].no_wrap = True
    extras = [f"gaze {_listed(face['gaze'], '+.0f')}"] if "gaze" in face else []
    if "affect" in face:
        extras.append(_listed(face["affect"], "+.2f"))
    if chances := face.get("expression"):
        name = max(chances, key=chances.__getitem__)
        extras.append(f"{name} {chances[name]:.0%}")
    return Group(heading, bars, *[Text("  ".join(extras))] * bool(extras))


def _listed(values: Mapping[str, object], spec: str) -> str:
    return " ".join(f"{name} {value:{spec}}" for name, value in values.items())
