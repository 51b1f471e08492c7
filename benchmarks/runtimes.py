"""Runs exported networks, on one thread, in their own runtimes."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
from ai_edge_litert.interpreter import Interpreter

Runner = Callable[[np.ndarray], dict[str, np.ndarray]]


def onnx_session(model: Path | bytes) -> onnxruntime.InferenceSession:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = settings.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, settings)


def _onnx(stem: Path) -> Runner:
    session = onnx_session(stem.with_suffix(".onnx"))
    names, (given,) = [output.name for output in session.get_outputs()], session.get_inputs()
    return lambda pixels: dict(zip(names, session.run(names, {given.name: pixels}), strict=True))


def _litert(stem: Path) -> Runner:
    run = Interpreter(str(stem.with_suffix(".tflite")), num_threads=1).get_signature_runner()
    (name,) = run.get_input_details()
    return lambda pixels: run(**{name: pixels})


RUNTIMES = {"onnx": _onnx, "litert": _litert}
