"""The whole of `Aligner` as a SavedModel: encoded images in, faces out."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from mnemoface import defaults, given_boxes
from mnemoface.exporting.decoding import decode
from mnemoface.finding import Search
from mnemoface.fit import fit_columns
from mnemoface.methods import Methods, Results
from mnemoface_core import flow
from mnemoface_core.graphs import concrete
from mnemoface_core.pictures import all_in
from mnemoface_core.tracing import Traced, as_tensor

Outputs = dict[str, tf.Tensor]

_IMAGES = tf.TensorSpec([None], tf.string, "images")
_BOXES = tf.TensorSpec([None, None, 4], tf.float32, "boxes")


def write_saved_model(search: Search, methods: Methods, folder: Path) -> None:
    # Functions, so that both signatures share one copy of each.
    decoded = concrete(decode, tf.TensorSpec([], tf.string), tf.TensorSpec([], tf.int32))

    def fit(image: tf.Tensor, boxes: tf.Tensor) -> list[tf.Tensor]:
        pixels, traced = _traced(image), _traced(boxes)
        return [*map(as_tensor, vars(methods.fit(all_in(pixels, traced), traced)).values())]

    fitted = concrete(
        fit, tf.TensorSpec([None, None, 3], tf.uint8), tf.TensorSpec([None, 4], tf.float64)
    )

    def results_of(image: tf.Tensor, boxes: np.ndarray) -> Results:
        return Results(*map(_traced, fitted(image, as_tensor(boxes))))

    def find(images: tf.Tensor) -> Outputs:
        def faces_in(index: tf.Tensor) -> Outputs:
            image = decoded(images[index], index)
            boxes, detection = search.propose(_traced(image))
            return _outputs(methods, *search.confirm(boxes, detection, results_of(image, boxes)))

        return _for_each(images, faces_in)

    def from_boxes(images: tf.Tensor, boxes: tf.Tensor) -> Outputs:
        def faces_in(index: tf.Tensor) -> Outputs:
            own = _traced(boxes[index]).astype(float)
            own = own[~(own == 0).all(1)]
            flow.require(given_boxes.are_valid(*own.T).all(), f"a box must be {given_boxes.FORMAT}")
            limit = f"the boxes exceed the limit of {defaults.MOST_FACES} faces in an image"
            flow.require(own.shape[0] <= defaults.MOST_FACES, limit)
            return _outputs(methods, own, results_of(decoded(images[index], index), own))

        alike = tf.shape(boxes)[0] == tf.size(images)
        flow.require(Traced(alike), "there must be one list of boxes for each image")
        return _for_each(images, faces_in)

    signatures = {
        "serving_default": concrete(find, _IMAGES),
        "from_boxes": concrete(from_boxes, _IMAGES, _BOXES),
    }
    tf.saved_model.save(tf.Module(), str(folder), signatures)


def _traced(tensor: tf.Tensor) -> Any:
    return Traced(tensor)


def _outputs(methods: Methods, boxes: np.ndarray, results: Results) -> Outputs:
    columns = {
        "box": boxes,
        "score": results.scores,
        "landmarks": results.landmarks,
        "confidence": results.confidences,
    }
    if model := methods.face_model:
        columns |= {f"fit_{name}": x for name, x in fit_columns(model, results.parameters).items()}
    return {n: as_tensor(x, bool if x.dtype == bool else np.float32) for n, x in columns.items()}


def _for_each(images: tf.Tensor, faces_in: Callable[[tf.Tensor], Outputs]) -> Outputs:
    """[images, faces, ...] outputs that are padded with zeros, and each image's `count`.

    One image is decoded at a time, which bounds the memory.
    """
    function = concrete(faces_in, tf.TensorSpec([], tf.int32))
    specs = {
        name: tf.RaggedTensorSpec(x.shape, x.dtype, ragged_rank=0)
        for name, x in function.structured_outputs.items()
    }
    flow.require(Traced(tf.size(images) > 0), "a request needs one image or more")
    ragged = tf.map_fn(
        function, tf.range(tf.size(images)), fn_output_signature=specs, parallel_iterations=1
    )
    padded = {name: x.to_tensor() for name, x in ragged.items()}
    return {"count": tf.cast(ragged["score"].row_lengths(), tf.int32), **padded}
