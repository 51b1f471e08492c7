"""Each network alone, for ONNX Runtime or LiteRT."""

import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf

from ddfa_tf import export as ddfa_export
from ddfa_tf.model import Ddfa
from mdm_tf import export as mdm_export
from mnemoface.detector.network import DetectorNetwork
from mnemoface_core.crop_export import Signature
from mnemoface_core.graphs import freeze
from mnemoface_core.model_files import StoredModel

_OPSET = 17


def named_signatures(network: Any) -> Iterator[tuple[str, Signature]]:
    """The files' stems, each with what it holds."""
    if isinstance(network, DetectorNetwork):
        images = tf.TensorSpec([None, None, None, 3], tf.uint8, "images")
        yield "detector", Signature(lambda images: {"cells": network(images)}, images)
        return
    stem, module = ("ddfa", ddfa_export) if isinstance(network, Ddfa) else ("mdm", mdm_export)
    for name, signature in module.signatures(network).items():
        yield stem if name == "serving_default" else f"{stem}_{name}", signature


def write_networks(networks: list[StoredModel], folder: Path, kind: str) -> None:
    """`kind` is "onnx" or "litert"."""
    convert, suffix = {"onnx": (_to_onnx, "onnx"), "litert": (_to_litert, "tflite")}[kind]
    for network in networks:
        if isinstance(network, Ddfa) and network.settings.streams != "paf":
            raise ValueError(f"{kind} has no Z-buffer for this 3D model's PNCC; use a SavedModel")
        for stem, signature in named_signatures(network):
            (folder / f"{stem}.{suffix}").write_bytes(convert(signature))


def _to_onnx(signature: Signature) -> bytes:
    try:
        tf2onnx = importlib.import_module("tf2onnx")
    except ImportError as error:
        raise ValueError("an ONNX export needs `pip install 'mnemoface[onnx]'`") from error
    frozen = freeze(*signature)
    function = tf.function(lambda x: frozen(x), autograph=False)
    model, _ = tf2onnx.convert.from_function(function, [signature.input], opset=_OPSET)
    importlib.import_module("onnx").checker.check_model(model)  # tf2onnx only logs an unknown op.
    return model.SerializeToString()


def _to_litert(signature: Signature) -> bytes:
    converter = tf.lite.TFLiteConverter.from_concrete_functions([freeze(*signature)], tf.Module())
    return converter.convert()
