"""The answers to one stream's frames and commands, from the worker that holds its state."""

from typing import Any

from pydantic_core import to_json

from risorius.carryover import Carryover
from risorius.errors import RisoriusError
from risorius.options import Options
from risorius.protocol import BaselineData, error_reply
from risorius.server.metrics import Metrics
from risorius.server.stream import commands
from risorius.server.stream.inbox import Arrival, Entry, Fault, Order
from risorius.server.workers import jobs
from risorius.server.workers.slot import Worker


class Conversation:
    def __init__(self, worker: Worker, stream_id: int, options: Options, metrics: Metrics) -> None:
        self._worker, self._id, self._metrics = worker, stream_id, metrics
        self.options = options.model_dump(include=set(Options.model_fields))
        self._carryover = Carryover(options.max_faces)
        self._calibration: commands.Calibrate | None = None

    def opening(self) -> jobs.Open:
        kept = self._carryover
        calibrating = self._calibration is not None
        return jobs.Open(
            self._id, self.options, kept.next_face_id, kept.everyone, kept.hand_over(), calibrating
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
        result = await self._worker.run(
            jobs.Process(self._id, frame.number, frame.timestamp, frame.arrived, frame.picture)
        )
        self._metrics.count_result("stream", result)
        self._carryover.see(result.face_ids)
        if result.calibrated is None:
            return [result.text]
        return [result.text, *self._end_calibration(result.calibrated)]

    def _end_calibration(self, baselines: dict[int, BaselineData]) -> list[bytes]:
        for face_id, baseline in baselines.items():
            self._carryover.give(baseline, face_id)
        command, self._calibration = self._calibration, None
        if command is None or not command.notify:
            return []
        return [to_json({"type": "calibrated", "baselines": baselines})]

    async def _order(self, order: Order) -> list[bytes]:
        baseline = await self._obey(order)
        reply: dict[str, Any] = {"type": "ok"}
        if baseline is not None:
            reply = {"type": "baseline", "baseline": baseline}
        if order.command.id is not None:
            return [to_json(reply | {"id": order.command.id})]
        return [] if baseline is None else [to_json(reply)]

    async def _obey(self, order: Order) -> BaselineData | None:
        run = self._worker.run
        match command := order.command:
            case commands.Calibrate():
                await run(jobs.StartCalibration(self._id, command.duration_s))
                self._calibration = command
            case commands.GetBaseline():
                return await run(jobs.ExportBaseline(self._id, command.face_id))
            case commands.SetBaseline():
                await self._use(command.baseline, command.face_id)
            case commands.RestingPhoto():
                baseline = await run(jobs.MakeBaseline(order.photo))
                await self._use(baseline, command.face_id)
                return baseline
            case commands.Reset():
                self._carryover.reset()
                self._calibration = None
                await run(jobs.Forget(self._id))
        return None

    async def _use(self, baseline: BaselineData, face_id: int | None) -> None:
        await self._worker.run(jobs.UseBaseline(self._id, baseline, face_id))
        self._carryover.give(baseline, face_id)
