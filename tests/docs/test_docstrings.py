"""The examples in the source's docstrings."""

import ast
import doctest
from importlib import import_module
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src"
MODULES = [
    ".".join(path.relative_to(SOURCE).with_suffix("").parts)
    for path in sorted(SOURCE.rglob("*.py"))
    if b">>> " in path.read_bytes()
]


def docstrings(name):
    """From the file, since doctest does not find all those of a compiled module."""
    tree = ast.parse((SOURCE / f"{name.replace('.', '/')}.py").read_bytes())
    owners = ast.Module | ast.ClassDef | ast.FunctionDef
    return [ast.get_docstring(node) or "" for node in ast.walk(tree) if isinstance(node, owners)]


@pytest.mark.parametrize("name", MODULES)
def test_a_module_s_examples_hold(name):
    text, names = "\n\n".join(docstrings(name)), dict(vars(import_module(name)))
    examples = doctest.DocTestParser().get_doctest(text, names, name, None, None)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert tried and not failed
