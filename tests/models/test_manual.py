"""The examples on the models' pages of the manual."""

import json
import re
import shlex
from pathlib import Path

import pytest

from dryrank.cli.main import execute

MANUAL = Path(__file__).parents[2] / "docs/models"
PAGES = {page.name: page.read_text("utf-8") for page in sorted(MANUAL.glob("[a-z]*.md"))}
COMMANDS = re.findall(r"^dryrank (model .*)", "".join(PAGES.values()), re.MULTILINE)
ROWS = re.findall(r"^\| `(.*?)` \|.*\| (`.*`) \|$", PAGES["textbook.md"], re.MULTILINE)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES)
def test_a_page_has_a_picture_and_an_example_that_holds(page):
    (picture,) = re.findall(r"^!\[.*\]\((.*)\)", PAGES[page], re.MULTILINE)
    example = "".join(re.findall(r"```python\n(.*?)```", PAGES[page], re.DOTALL))
    assert (MANUAL / picture).exists() and "assert" in example
    exec(example, {})


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_runs(command):
    assert execute(shlex.split(command)) == 0


@pytest.mark.parametrize(("options", "keys"), ROWS)
def test_a_textbook_model_has_the_keys_in_its_row(options, keys, capsys):
    assert execute(["model", *options.split(), "--json", "-"]) == 0
    assert json.loads(capsys.readouterr().out).keys() >= set(re.findall(r"\w+", keys))
