"""Networks on onnxruntime."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from risorius.arrays import Floats, Image
from risorius_models.errors import ModelError

CPU_PROVIDER = "CPUExecutionProvider"


def open_session(model: Path | str | bytes, *, providers: Sequence[str] = (CPU_PROVIDER,)) -> Any:
    """An onnxruntime session that computes on the calling thread and reports to nobody."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read when the library is imported.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    available = onnxruntime.get_available_providers()
    for provider in providers:
        if provider not in available:
            raise ModelError(f"onnxruntime has no {provider}; it has {', '.join(available)}")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=list(providers))


class SessionNetwork:
    def __init__(self, model: Path | bytes, provider: str = CPU_PROVIDER) -> None:
        self._session = open_session(model, providers=[provider])
        self._input = self._session.get_inputs()[0].name
        self._outputs = [output.name for output in self._session.get_outputs()]

    def __call__(self, image: Image) -> dict[str, Floats]:
        values = self._session.run(self._outputs, {self._input: image})
        return dict(zip(self._outputs, values, strict=True))
