"""The manual's links, and its list of the public names."""

import inspect
import re
from pathlib import Path

import pytest

import dryrank

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
API = (ROOT / "docs/api.md").read_text("utf-8")
CALLABLES = [name for name in dryrank.__all__ if inspect.isfunction(getattr(dryrank, name))]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def parameters(function):
    return [(p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_exports_are_the_names_in_the_manual():
    listed = re.findall(r"(?m)^## dryrank\.(\w+)$", API.replace("\\", ""))
    assert sorted(listed) == sorted(dryrank.__all__)


@pytest.mark.parametrize("name", [*CALLABLES, "DataflowGraph", "Machine"])
def test_a_signature_in_the_manual_is_the_code_s(name):
    section = API.partition(f"## dryrank.{name}\n")[2]
    written = re.search(rf"dryrank\.{name}\(([^`]*)\)", section)[1]
    assert parameters(eval(f"lambda {written}: None")) == parameters(getattr(dryrank, name))
