"""Finds the images that a pattern names, on any of Beam's file systems."""

import os
import re
from pathlib import Path, PurePosixPath

from apache_beam.io.filesystem import FileSystem
from apache_beam.io.filesystems import FileSystems

from mnemoface_core.files import is_image, walk

_WILDCARD = re.compile(r"[*?[]")


def images_matching(pattern: str) -> list[str]:
    """A file itself; or the images in a folder, or among the matches of `*`, `**`, `?` and `[]`.

    Hidden files are passed over. It raises a ValueError if that leaves none.
    """
    is_local = FileSystems.get_scheme(pattern) is None
    is_folder = os.path.isdir(pattern) if is_local else pattern.endswith("/")
    if not is_folder and FileSystems.exists(pattern):
        return [pattern]
    if is_folder or not _WILDCARD.search(pattern):
        folder, rest = pattern.removesuffix("/") + "/", "**"
    else:
        start = _WILDCARD.split(pattern)[0].rfind("/") + 1
        folder, rest = pattern[:start], pattern[start:]
    if is_local:  # Beam's own listing fails whole at one broken link.
        files = walk(Path(folder)) if Path(folder).is_dir() else ()
        names = {file.relative_to(folder).as_posix(): str(file) for file in files}
    else:
        found = FileSystems.match([folder + rest])[0].metadata_list
        names = {file.path.removeprefix(folder): file.path for file in found}
    matches = re.compile(FileSystem.translate_pattern(rest), re.DOTALL).match
    images = [
        name
        for inner, name in names.items()
        if matches(inner) and is_image(PurePosixPath(inner)) and "/." not in f"/{inner}"
    ]
    if not images:
        raise ValueError(f"no image is named {pattern}, or matches it")
    return images
