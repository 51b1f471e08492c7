"""Each network alone, on one core, in each runtime."""

import argparse
import functools
import tempfile

import cv2
import numpy as np
import tensorflow as tf

import ddfa_tf
import mdm_tf
from benchmarks import common
from benchmarks.common import Table
from benchmarks.runtimes import RUNTIMES
from ddfa_tf.model import Ddfa
from mdm_tf.model import Mdm
from mnemoface import Aligner, detector
from mnemoface.detector.network import DetectorNetwork
from mnemoface.exporting.networks import named_signatures
from mnemoface_core.graphs import freeze

_BATCH = 32
_DETECTOR_SIDE = 224


def table(options: argparse.Namespace) -> Table:
    yield "Network", "Custom ops, ms", "ONNX Runtime, ms", "LiteRT, ms", "Largest gap to Keras"
    models = [
        network.from_folder(package.SHIPPED_WEIGHTS)
        for network, package in ((Mdm, mdm_tf), (Ddfa, ddfa_tf), (DetectorNetwork, detector))
    ]
    with tempfile.TemporaryDirectory() as name:
        folders = {kind: Aligner("both").export(f"{name}/{kind}", kind) for kind in RUNTIMES}
        for stem, signature in (pair for model in models for pair in named_signatures(model)):
            size = (signature.input.shape[1] or _DETECTOR_SIDE,) * 2
            one = cv2.resize(common.portrait()[100:370, 130:400], size, None, 0, 0, cv2.INTER_AREA)[
                None
            ]
            frozen, expected = freeze(*signature), signature.function(tf.constant(one))
            runners = [load(folders[kind] / stem) for kind, load in RUNTIMES.items()]
            gap = max(np.abs(x - expected[n]).max() for run in runners for n, x in run(one).items())
            single, batched = (
                common.milliseconds(
                    functools.partial(frozen, tf.constant(pixels)),
                    *(functools.partial(run, pixels) for run in runners),
                    count=len(pixels),
                    rounds=rounds,
                )
                for pixels, rounds in ((one, 101), (one.repeat(_BATCH, 0), 5))
            )
            times = (f"{a:.2f} / {b:.2f}" for a, b in zip(single, batched, strict=True))
            yield f"`{stem}`", *times, f"{gap:.0e}"
