"""MediaPipe's TensorFlow Lite face networks, rewritten as ONNX graphs."""

from risorius_models.conversion.outputs import convert

__all__ = ["convert"]
