"""The XML files of dlib and its imglab tool. They hold whole pixels, counted from 0."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from mnemoface_core.files import in_numeric_order
from mnemoface_core.schemes import SEEN
from mnemoface_datasets.records import FaceLabel, LabelledImage, labelled_face, named_image

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ABSENT = 0x7FFFFFFF  # dlib puts a part that a face lacks here, or farther still.


def read_dlib_xml(path: Path) -> list[FaceLabel]:
    """The boxes that have two parts or more. Parts are in the order of their names' numbers."""
    try:
        root = ElementTree.fromstring(path.read_bytes().lstrip())
    except ElementTree.ParseError as error:
        raise ValueError(f"{path} is not an XML file: {error}") from error
    names = sorted({part.get("name", "") for part in root.iter("part")}, key=in_numeric_order)
    labels = []
    for image in root.iter("image"):
        name = image.get("file", "")
        for index, box in enumerate(image.iter("box")):
            try:
                points, visibility = _read_parts(box, names)
                x, y, width, height = (
                    float(box.get(k, 0)) for k in ("left", "top", "width", "height")
                )
                corners = np.array([x, y, x + width, y + height]) - 0.5
                found = named_image(name, path)
                label = labelled_face(
                    f"{name}#{index}", path.stem, found, points, visibility, corners
                )
            except (ValueError, KeyError) as error:
                raise ValueError(f"{path}, box {index + 1} of {name}: {error!r}") from error
            if label and box.get("ignore", "0") == "0":
                labels.append(label)
    if not labels:
        raise ValueError(f"{path} holds no box with labelled parts")
    return labels


def _read_parts(box: ElementTree.Element, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    points, visibility = np.zeros((len(names), 2)), np.zeros(len(names), int)
    for part in box.iter("part"):
        index = names.index(part.attrib["name"])
        if visibility[index]:
            raise ValueError(f"it has the part {names[index]} twice")
        points[index] = float(part.attrib["x"]), float(part.attrib["y"])
        visibility[index] = SEEN * (points[index, 0] < _ABSENT)
    return points, visibility


def format_dlib_xml(images: Sequence[LabelledImage], note: str) -> bytes:
    root = ElementTree.Element("dataset")
    ElementTree.SubElement(root, "name").text = "Faces"
    ElementTree.SubElement(root, "comment").text = note
    listed = ElementTree.SubElement(root, "images")
    for image in images:
        if _NOT_IN_XML.search(image.name):
            raise ValueError(f"XML cannot hold the name {image.name!r}; rename that image")
        element = ElementTree.SubElement(listed, "image", file=image.name)
        for corners, points in zip(image.boxes, image.points, strict=True):
            x0, y0, x1, y1 = np.floor(corners + 1).astype(int)
            sides = {"top": y0, "left": x0, "width": x1 - x0, "height": y1 - y0}
            box = ElementTree.SubElement(element, "box", {k: str(v) for k, v in sides.items()})
            # dlib orders parts by their names as text, so all have as many digits.
            digits = max(2, len(str(len(points) - 1)))
            for index, (x, y) in enumerate(points.round().astype(int)):
                ElementTree.SubElement(box, "part", name=f"{index:0{digits}}", x=str(x), y=str(y))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))
