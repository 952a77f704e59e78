"""The answers to one stream's frames and commands, from the worker that holds its state."""

from collections import deque
from typing import Any

from pydantic import Field
from pydantic_core import to_json

from risorius.carryover import Carryover
from risorius.errors import RisoriusError
from risorius.options import MAX_FACES, FaceChoice, Options
from risorius.protocol import BaselineData, CalibrationEnded, Mode, error_reply
from risorius.server.stream import commands
from risorius.server.stream.inbox import Arrival, Entry, Fault, Order
from risorius.server.workers import jobs
from risorius.server.workers.pool import Service
from risorius.server.workers.seat import Seat
from risorius.server.workers.stills import IsGone
from risorius.server.workers.weighing import FrameScales

_NO_BASELINES: CalibrationEnded = {"type": "calibrated", "baselines": {}, "refused": {}}


class StreamOptions(Options):
    mode: Mode = Field("live", description="What happens when the service falls behind.")
    first_face_id: int = Field(0, ge=0, le=2**31, description="Where face ids count from.")


class Conversation:
    def __init__(
        self, seat: Seat, options: StreamOptions, service: Service, is_gone: IsGone
    ) -> None:
        self._seat, self._id, self._is_gone = seat, seat.stream_id, is_gone
        self._stills, self._metrics = service.stills, service.metrics
        self._scales = FrameScales(service.settings.max_pixels)
        self._live = options.mode == "live"
        self.options = options.model_dump(include=set(Options.model_fields))
        self._start(options.first_face_id)

    def _start(self, first_face_id: int) -> None:
        self._carryover = Carryover()
        self._carryover.next_face_id = first_face_id
        # Until the first result, a new process can simply be given the same commands.
        self._prelude: deque[jobs.WorkerJob[None]] | None = deque(maxlen=2 * MAX_FACES)
        self._calibration: commands.Calibrate | None = None
        self._is_interrupted = False

    def opening(self) -> jobs.Open:
        restoring = list(self._prelude or ())
        if self._prelude is None:
            restoring += [jobs.UseBaseline(self._id, kept) for kept in self._carryover.baselines]
            # The face may have stopped resting by now, so the calibration ends unfinished.
            self._is_interrupted = self._calibration is not None
        return jobs.Open(
            self._id, self.options, self._carryover.next_face_id, restoring, self._live
        )

    async def answer(self, entry: Entry) -> list[bytes]:
        if isinstance(entry, Fault):
            return [self.refuse(entry.error, entry.frame, entry.id)]
        try:
            return await (self._frame(entry) if isinstance(entry, Arrival) else self._order(entry))
        except RisoriusError as error:
            error.__traceback__ = None  # Else a cycle through it would keep the picture.
            if isinstance(entry, Arrival):
                return [self.refuse(error, frame=entry.number)]
            return [self.refuse(error, command_id=entry.command.id)]

    def refuse(
        self, error: RisoriusError, frame: int | None = None, command_id: int | None = None
    ) -> bytes:
        self._metrics.count_error(error)
        reply = error_reply(error)
        if frame is not None:
            self._metrics.count_frame("stream", "error")
            reply["frame"] = frame
        if command_id is not None:
            reply["id"] = command_id
        return to_json(reply)

    async def _frame(self, frame: Arrival) -> list[bytes]:
        if frame.picture is None:
            self._metrics.count_frame("stream", "dropped")
            dropped = {"type": "dropped", "frame": frame.number, "timestamp": frame.timestamp}
            return [to_json(dropped)]
        await self._seat.make_room(self._scales.weigh(frame.picture), is_whole=not frame.region)
        result = await self._seat.run(
            jobs.Process(
                frame.picture, self._id, frame.number, frame.timestamp, frame.arrived, frame.region
            )
        )
        self._metrics.count_result("stream", result)
        self._carryover.see(result.face_ids)
        self._prelude = None
        if ended := _NO_BASELINES if self._is_interrupted else result.calibrated:
            return [result.text, *self._end_calibration(ended)]
        return [result.text]

    def _end_calibration(self, ended: CalibrationEnded) -> list[bytes]:
        for face_id, baseline in ended["baselines"].items():
            self._carryover.give(baseline, int(face_id))
        command, self._calibration, self._is_interrupted = self._calibration, None, False
        return [to_json(ended)] if command and command.notify else []

    async def _order(self, order: Order) -> list[bytes]:
        baseline = await self._obey(order)
        reply: dict[str, Any] = {"type": "ok"}
        if baseline is not None:
            reply = {"type": "baseline", "baseline": baseline}
        if order.command.id is not None:
            return [to_json(reply | {"id": order.command.id})]
        return [] if baseline is None else [to_json(reply)]

    async def _obey(self, order: Order) -> BaselineData | None:
        match command := order.command:
            case commands.Calibrate():
                await self._set(
                    jobs.StartCalibration(self._id, command.duration_s, command.face_id)
                )
                self._calibration, self._is_interrupted = command, False
            case commands.GetBaseline():
                return await self._seat.run(jobs.ExportBaseline(self._id, command.face_id))
            case commands.SetBaseline():
                await self._use(command.baseline, command.face_id)
            case commands.RestingPhoto():
                self._seat.end_turn()
                making = jobs.MakeBaseline(order.photo, command.face)
                baseline = await self._stills.run(making, self._is_gone)
                await self._use(baseline, command.face_id)
                return baseline
            case commands.Reset():
                self._start(0)
                await self._seat.run(jobs.Forget(self._id))
        return None

    async def _use(self, baseline: BaselineData, face: FaceChoice | None) -> None:
        await self._set(jobs.UseBaseline(self._id, baseline, face))
        self._carryover.give(baseline, face)

    async def _set(self, job: jobs.WorkerJob[None]) -> None:
        await self._seat.run(job)
        if self._prelude is not None:
            self._prelude.append(job)
