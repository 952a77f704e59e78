"""A stream's messages between their arrival and their answer: numbered, timed and bounded."""

import time
from collections import deque
from dataclasses import dataclass

from risorius.errors import BadRegion, ClientError
from risorius.protocol import Mode, too_many_bytes
from risorius.results import Region
from risorius.server.budget import Account
from risorius.server.errors import BadMessage
from risorius.server.stream.commands import (
    Command,
    Reset,
    RestingPhoto,
    Stamp,
    id_of,
    names_region,
    parse_message,
)

_MOST_ENTRIES = 256
_MOST_HELD = 2  # Entries that hold a picture or a command.
# Messages that reach no worker wait for none, so only this keeps a flood from taking the core.
_COST_PER_MESSAGE_S = 0.001
_COST_PER_BYTE_S = 1e-8
_BURST_S = 0.5


@dataclass(slots=True)
class Arrival:
    number: int
    timestamp: float
    arrived: float
    picture: bytes | None  # None once a newer frame has taken its place.
    region: Region | None = None


@dataclass(slots=True)
class Order:
    command: Command
    photo: bytes = b""


@dataclass(slots=True)
class Fault:
    error: ClientError
    frame: int | None = None
    id: int | None = None


Entry = Arrival | Order | Fault


class Inbox:
    def __init__(self, mode: Mode, max_frame_bytes: int, account: Account) -> None:
        self.entries: deque[Entry] = deque()
        self.n_frames = 0
        self._live, self._max_frame_bytes = mode == "live", max_frame_bytes
        self._account = account
        self._held = self._waiting_bytes = self._in_hand_bytes = 0
        self._replaceable: Arrival | None = None
        self._stamp: Stamp | None = None
        self._is_unplaced = False  # The next picture is a region, but its message was refused.
        self._resting_photo: RestingPhoto | None = None
        self._clock: tuple[float, float] | None = None  # The last timestamp, and its arrival.
        self._paid_until = 0.0

    @property
    def is_full(self) -> bool:
        return self._held >= _MOST_HELD or len(self.entries) >= _MOST_ENTRIES

    @property
    def pause_s(self) -> float:
        """If positive, how long a flooding client must wait before its next message is put."""
        return self._paid_until - time.perf_counter()

    def take(self) -> Entry:
        entry = self.entries.popleft()
        if entry is self._replaceable:
            self._replaceable = None
        self._held -= needs_worker(entry)
        self._waiting_bytes -= _n_bytes(entry)
        self._in_hand_bytes += _n_bytes(entry)
        return entry

    def release(self) -> None:
        """What was taken has been answered."""
        self._in_hand_bytes = 0
        self._account.set(self._waiting_bytes)

    def clear(self) -> None:
        while self.entries:
            self.take()
        self.release()

    def put_text(self, text: str) -> None:
        if unfinished := self._resting_photo:
            self._resting_photo = None
            error = BadMessage("resting_photo must be followed by the photo, as a binary message")
            self._append(Fault(error, id=unfinished.id))
        try:
            message = parse_message(text)
        except ClientError as error:
            self._charge(len(text))
            self._append(Fault(type(error)(*error.args), id=id_of(text)))  # Without the traceback.
            self._is_unplaced = self._is_unplaced or names_region(text)
            return
        if self._stamp or not isinstance(message, Stamp):
            self._charge(len(text))
        if isinstance(message, Stamp):
            self._stamp, self._is_unplaced = message, False
        elif isinstance(message, RestingPhoto):
            self._resting_photo = message
        else:
            self._append(Order(message))
            if isinstance(message, Reset):
                self._clock = None

    def put_picture(self, picture: bytes) -> None:
        command, self._resting_photo = self._resting_photo, None
        entry = Order(command, picture) if command else self._frame(picture)
        if len(picture) > self._max_frame_bytes:
            self._charge(len(picture))
            frame, command_id = (None, command.id) if command else (self.n_frames - 1, None)
            self._append(Fault(too_many_bytes(self._max_frame_bytes), frame, command_id))
        elif self._is_unplaced and not command:  # As a whole frame, it would give wrong places.
            self._charge(len(picture))
            error = BadRegion("the message that gave this picture's region was refused")
            self._append(Fault(error, self.n_frames - 1))
        else:
            self._append(entry)
        self._is_unplaced = self._is_unplaced and command is not None

    def _frame(self, picture: bytes) -> Arrival:
        arrived = time.perf_counter()
        timestamp, region = (
            (self._stamp.timestamp, self._stamp.region) if self._stamp else (None, None)
        )
        last, last_arrived = self._clock or (0.0, arrived)
        if timestamp is None:
            timestamp = max(last, round(last + arrived - last_arrived, 6))
        if self._clock is None or timestamp >= last:  # The pipeline refuses any other.
            self._clock = timestamp, arrived
        self._stamp = None
        self.n_frames += 1
        return Arrival(self.n_frames - 1, timestamp, arrived, picture, region)

    def _append(self, entry: Entry) -> None:
        if isinstance(entry, Order):
            self._replaceable = None  # A command may depend on the frame before it.
        elif isinstance(entry, Arrival) and self._live:
            # The pipeline has asked for a whole frame, and a region cannot stand in for it.
            if (stale := self._replaceable) and (stale.region or not entry.region):
                self._charge(_n_bytes(stale))
                self._waiting_bytes -= _n_bytes(stale)
                stale.picture = None
                self._held -= 1
            self._replaceable = entry
        self._held += needs_worker(entry)
        self._waiting_bytes += _n_bytes(entry)
        self._account.set(self._waiting_bytes + self._in_hand_bytes)
        self.entries.append(entry)

    def _charge(self, n_bytes: int) -> None:
        since = max(self._paid_until, time.perf_counter() - _BURST_S)
        self._paid_until = since + _COST_PER_MESSAGE_S + n_bytes * _COST_PER_BYTE_S


def needs_worker(entry: Entry) -> bool:
    return entry.picture is not None if isinstance(entry, Arrival) else isinstance(entry, Order)


def _n_bytes(entry: Entry) -> int:
    if isinstance(entry, Arrival):
        return len(entry.picture or b"")
    return len(entry.photo) if isinstance(entry, Order) else 0
