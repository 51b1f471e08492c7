"""Reads the file of `--boxes`."""

import csv
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mnemoface.given_boxes import checked_boxes

_COLUMNS = ("image", "x0", "y0", "x1", "y1")
_FORMATS = (
    'a .json file of {"photo.jpg": [[x0, y0, x1, y1], ...]}, the lines that `align` prints, or a '
    f".csv file with the header {','.join(_COLUMNS)}"
)


class BoxFile:
    """Names are relative to the working folder, the file's own folder, or an input folder."""

    def __init__(self, path: Path, input_folders: Sequence[Path]) -> None:
        self._path = path
        self._bases = [Path(), path.parent, *input_folders]
        self._boxes: dict[str, list[Any]] = {}
        try:
            text = path.read_text(encoding="utf-8-sig")
            for name, boxes in (_from_csv if path.suffix.lower() == ".csv" else _from_json)(text):
                self._boxes.setdefault(os.path.normpath(name), []).extend(boxes)
        except (ValueError, KeyError, TypeError, csv.Error) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"cannot read {path} ({cause}). It must be {_FORMATS}.") from error

    def boxes_of(self, image: Path) -> np.ndarray:
        names = [os.path.abspath(image), *(os.path.relpath(image, base) for base in self._bases)]
        for name in names:
            if name in self._boxes:
                return checked_boxes(self._boxes[name])
        raise ValueError(f"{self._path} lists no boxes for {image}")


def _from_csv(text: str) -> Iterator[tuple[str, Any]]:
    lines = text.strip().splitlines(keepends=True)
    # Where the decimal mark is a comma, spreadsheets separate with semicolons.
    separator = max(",;\t", key="".join(lines[:1]).count)
    mark = "," if separator == ";" else "."
    rows = csv.DictReader(lines, delimiter=separator, skipinitialspace=True, restval="")
    rows.fieldnames = [name.strip().lower() for name in rows.fieldnames or ()]
    for row in rows:
        if any(row.values()):
            if None in row:
                raise ValueError(f"line {rows.line_num} has more fields than the header")
            yield row["image"], [[float(row[column].replace(mark, ".")) for column in _COLUMNS[1:]]]


def _from_json(text: str) -> Iterator[tuple[str, Any]]:
    decoder, text, position = json.JSONDecoder(), text.strip(), 0
    while position < len(text):
        record, position = decoder.raw_decode(text, position)
        while text[position : position + 1].isspace():
            position += 1
        if not isinstance(record, dict):
            raise ValueError("it holds no JSON object")
        if "image" not in record:
            yield from record.items()
        elif "error" not in record:
            yield record["image"], [face["box"] for face in record["faces"]]
