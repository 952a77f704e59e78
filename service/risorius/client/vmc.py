"""One face's results as the Virtual Motion Capture protocol, which is OSC over UDP."""

import math
import socket
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal
from urllib.parse import urlsplit

from risorius.arkit import BLENDSHAPES
from risorius.errors import BadOption, needs_extra
from risorius.results import Pose, Result

ShapeNames = Literal["arkit", "perfect-sync", "vrm"]
_Message = tuple[str, *tuple[str | int | float, ...]]

_HOLD_S = 0.5  # An avatar keeps its face through a dropout, and then goes to rest.
_MESSAGES_A_PACKET = 24  # Under 1,500 bytes.
_AT_REST: Pose = {"yaw": 0.0, "pitch": 0.0, "roll": 0.0}


class VmcSink:
    """Needs results with `blendshapes`. `address` is a port on this machine, or host:port."""

    def __init__(self, address: str, names: ShapeNames = "arkit") -> None:
        with needs_extra("osc"):
            from pythonosc.udp_client import UDPClient

        self._client = UDPClient(*_resolve(address))
        self._names = names
        self._seen_at = -math.inf

    def close(self) -> None:
        self._client.close()

    def send(self, result: Result, age_s: float = 0.0) -> None:
        timestamp = float(result["timestamp"])
        messages: list[_Message] = [("/VMC/Ext/OK", 1), ("/VMC/Ext/T", timestamp)]
        if result["faces"]:
            face, self._seen_at = result["faces"][0], timestamp
            messages += self._posed(face["pose"], face["blendshapes"])
        elif timestamp - self._seen_at >= _HOLD_S:
            messages += self._posed(_AT_REST, dict.fromkeys(BLENDSHAPES, 0.0))
        for first in range(0, len(messages), _MESSAGES_A_PACKET):
            self._send_bundle(messages[first : first + _MESSAGES_A_PACKET])

    def _posed(self, pose: Pose, weights: Mapping[str, float]) -> list[_Message]:
        shapes = _named(weights, self._names)
        return [
            ("/VMC/Ext/Bone/Pos", "Head", 0.0, 0.0, 0.0, *_unity_quaternion(pose)),
            *(("/VMC/Ext/Blend/Val", name, float(weight)) for name, weight in shapes.items()),
            ("/VMC/Ext/Blend/Apply",),
        ]

    def _send_bundle(self, messages: list[_Message]) -> None:
        from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
        from pythonosc.osc_message_builder import build_msg

        bundle = OscBundleBuilder(IMMEDIATELY)
        for address, *values in messages:
            bundle.add_content(build_msg(address, list(values)))
        with suppress(BlockingIOError):  # The next frame makes up for it.
            self._client.send(bundle.build())


def _resolve(address: str) -> tuple[str, int]:
    text = address.strip()
    try:
        parts = urlsplit(f"//127.0.0.1:{text}" if text.isdecimal() else f"//{text}")
        if not (parts.hostname and parts.port):
            raise ValueError("it needs a port")
        found = socket.getaddrinfo(parts.hostname, parts.port, type=socket.SOCK_DGRAM)
    except (ValueError, OSError) as error:
        raise BadOption(
            f"a VMC address is like 39539 or host:39539, got {text!r}: {error}"
        ) from None
    *_, (host, *_) = min(
        found, key=lambda entry: entry[0] != socket.AF_INET
    )  # Most listen on IPv4.
    return str(host), parts.port


def _named(weights: Mapping[str, float], names: ShapeNames) -> Mapping[str, float]:
    if names == "arkit":
        return weights
    if names == "perfect-sync":
        return {name[0].upper() + name[1:]: weight for name, weight in weights.items()}
    funnel = weights["mouthFunnel"]
    return {
        "Blink_L": weights["eyeBlinkLeft"],
        "Blink_R": weights["eyeBlinkRight"],
        "A": min(2 * weights["jawOpen"], 1) * (1 - funnel),
        "I": (weights["mouthStretchLeft"] + weights["mouthStretchRight"]) / 2,
        "U": max(weights["mouthPucker"] - funnel, 0),
        "O": funnel,
        "Fun": (weights["mouthSmileLeft"] + weights["mouthSmileRight"]) / 2,
    }


def _unity_quaternion(pose: Pose) -> tuple[float, float, float, float]:
    """x, y, z, w of roll after pitch after yaw, where x is the avatar's right and z its front."""
    halves = (math.radians(angle) / 2 for angle in (-pose["yaw"], -pose["pitch"], pose["roll"]))
    (cy, sy), (cx, sx), (cz, sz) = ((math.cos(half), math.sin(half)) for half in halves)
    return (
        cz * sx * cy - sz * cx * sy,
        cz * cx * sy + sz * sx * cy,
        cz * sx * sy + sz * cx * cy,
        cz * cx * cy - sz * sx * sy,
    )
