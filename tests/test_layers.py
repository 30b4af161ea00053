"""The direction of imports, as docs/architecture.md draws it."""

import ast

import pytest

from support import ROOT

LAYERS = {
    "covocab": [
        {"base"},
        {"records"},
        {"corpora"},
        {"vocabulary"},
        {"model"},
        {"experiment"},
        {"translation", "language_model", "transfer"},
        {"runner"},
        {"plugin", "api"},
        {"__init__"},
        {"cli"},
        {"__main__"},
    ],
    "covocab_leaderboard": [
        {"grouping", "render", "stats"},
        {"correlation"},
        {"experiments", "transfer"},
        {"report", "publishing"},
        {"results", "advice"},
        {"site"},
    ],
}
"""Lowest first. A part imports only from itself and from the layers before its own."""
FOLDERS = {"covocab": ROOT / "bench/covocab", "covocab_leaderboard": ROOT / "leaderboard/covocab_leaderboard"}


def imports(package):
    """Each part of the package, with a package and a part that it imports."""
    for path in FOLDERS[package].rglob("*.py"):
        part = path.relative_to(FOLDERS[package]).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    name = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                    yield part, *f"{name}.".split(".")[:2]


@pytest.mark.parametrize("package", LAYERS)
def test_a_folder_imports_only_from_those_below_it(package):
    height = {part: place for place, parts in enumerate(LAYERS[package]) for part in parts}
    inner = {(part, other) for part, top, other in imports(package) if top == package and other != "__version__"}
    assert inner and not {(part, other) for part, other in inner if part != other and height[other] >= height[part]}


def test_only_the_doors_import_the_leaderboard_and_it_needs_records_alone():
    assert {part for part, top, _ in imports("covocab") if top == "covocab_leaderboard"} == {"api", "cli"}
    assert {other for _, top, other in imports("covocab_leaderboard") if top == "covocab"} == {"base", "records"}
