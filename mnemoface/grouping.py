"""Gathers a stream of images into groups: large enough to batch, small enough to hold."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_MAX_IMAGES = 216
_MAX_BYTES = 64 << 20


def in_groups(items: Iterable[T], size_in_bytes: Callable[[T], int]) -> Iterator[list[T]]:
    group, size = [], 0
    for item in items:
        group.append(item)
        size += size_in_bytes(item)
        if len(group) == _MAX_IMAGES or size >= _MAX_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
