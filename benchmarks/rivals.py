"""dlib, and the MobileNet baseline for 3D speed."""

from typing import Any

import dlib
import numpy as np
import onnx

from benchmarks.runtimes import onnx_session

_MOBILENET_BLOCKS = (
    *((64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2)),
    *(*[(512, 1)] * 5, (1024, 2), (1024, 1)),
)


def dlib_box(box: np.ndarray) -> Any:
    """A box like those of dlib's own detector: square, a little larger and a little higher."""
    size = np.sqrt((box[2:] - box[:2]).prod())
    centre = (box[:2] + box[2:]) / 2 - (0, 0.04 * size)
    corners = np.concatenate([centre - 0.53 * size, centre + 0.53 * size])
    return dlib.rectangle(*corners.round().astype(int).tolist())


def dlib_points(shape: Any) -> np.ndarray:
    return np.array([(point.x, point.y) for point in shape.parts()], float)


def mobilenet() -> Any:
    """An ONNX Runtime session, on one thread, of MobileNet V1 at 120 px with 62 outputs.

    That is the shape of 3DDFA_V2's network. Its weights are random, which does not change its time.
    """
    random = np.random.default_rng(0)
    nodes: list[Any] = []
    weights: list[Any] = []

    def add(kind: str, *shapes: tuple[int, ...], **attributes: Any) -> None:
        names = [f"w{len(weights) + i}" for i in range(len(shapes))]
        for name, shape in zip(names, shapes, strict=True):
            values = random.normal(0, (2 / np.prod(shape[1:])) ** 0.5, shape).astype(np.float32)
            weights.append(onnx.numpy_helper.from_array(values, name))
        inputs, outputs = [f"x{len(nodes)}", *names], [f"x{len(nodes) + 1}"]
        nodes.append(onnx.helper.make_node(kind, inputs, outputs, **attributes))

    def conv(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> None:
        shapes = (outputs, inputs // groups, size, size), (outputs,)
        add("Conv", *shapes, strides=[stride] * 2, pads=[size // 2] * 4, group=groups)
        add("Relu")

    conv(3, channels := 32, 3, 2)
    for outputs, stride in _MOBILENET_BLOCKS:
        conv(channels, channels, 3, stride, groups=channels)
        conv(channels, channels := outputs, 1)
    add("GlobalAveragePool")
    add("Flatten")
    add("Gemm", (62, channels), (62,), transB=1)
    ends = [("x0", [None, 3, 120, 120]), (f"x{len(nodes)}", [None, 62])]
    first, last = (
        onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, s) for n, s in ends
    )
    graph = onnx.helper.make_graph(nodes, "mobilenet", [first], [last], weights)
    model = onnx.helper.make_model(
        graph, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=8
    )
    return onnx_session(model.SerializeToString())
