"""Runs the examples in the docs: their `python` blocks and `mnemoface` commands."""

import re
import shlex
import shutil

import pytest

from benchmarks.clips import write_720p
from helpers import PORTRAIT, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python") or blocks(p, "sh")], ids=lambda page: page.name
)
def test_the_examples_run(page, command, portrait, tmp_path):
    (tmp_path / "photos").mkdir()
    for name in ("photo.jpg", "photos/a.jpg"):
        shutil.copy(PORTRAIT, tmp_path / name)
    write_720p(tmp_path / "clip.mp4", portrait, 3)
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("mnemoface "):
            outcome = command(*shlex.split(line, comments=True)[1:])
            assert outcome.status == 0
            assert outcome.lines[0]["faces"]
    exec("".join(blocks(page, "python")), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
