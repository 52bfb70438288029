"""The Python examples of the README, the manual and the docstrings are true."""

import doctest
import re
from pathlib import Path

import pytest

import lagflow

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(?:python|pycon)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_a_page_runs_from_top_to_bottom(page):
    names, runner = {}, doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for block in BLOCK.findall(page.read_text()):
        if block.startswith(">>>"):
            session = doctest.DocTestParser().get_doctest(block, names, page.name, None, None)
            assert runner.run(session, clear_globs=False).failed == 0
            names = session.globs
        else:
            exec(block, names)  # noqa: S102


def test_the_package_docstring():
    assert doctest.testmod(lagflow) == (0, 3)
