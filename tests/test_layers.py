"""Imports run one way: down the layers of docs/architecture.md, with no cycle, inside functions too."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("exp4_exact", "proofs_numeric")
    for path in (ROOT / package).rglob("*.py")
}
# From the bottom up. A module belongs to the longest name that it starts with.
LAYERS = [
    "exp4_exact.errors exp4_exact.progress",
    "exp4_exact.user_code exp4_exact.reading.literals exp4_exact.arithmetic",
    "exp4_exact.formula exp4_exact.symbolic",
    "exp4_exact.tracing",
    "exp4_exact.state exp4_exact.stages exp4_exact.round exp4_exact.variants",
    "exp4_exact.reading exp4_exact.writing",
    "exp4_exact",
    "proofs_numeric.user_files proofs_numeric.workers proofs_numeric.second_opinion proofs_numeric.prover.kernel",
    "proofs_numeric.claims",
    "proofs_numeric.lemmas proofs_numeric.gallery proofs_numeric.catalogue",
    "proofs_numeric.prover.front proofs_numeric.prover.search",
    "proofs_numeric.prover.campaign proofs_numeric.prover.shortcut",
    "proofs_numeric.checker",
    "proofs_numeric",
    "proofs_numeric.cli",
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names.split()}


def is_within(module, package):
    return module == package or module.startswith(f"{package}.")


def level_of(module):
    return LEVELS[max((name for name in LEVELS if is_within(module, name)), key=len)]


def imports_in(node):
    """Those that only annotate never run."""
    if isinstance(node, ast.ImportFrom):
        yield from (full if (full := f"{node.module}.{each.name}") in FILES else node.module for each in node.names)
    elif isinstance(node, ast.Import):
        yield from (each.name for each in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports_in(child)


IMPORTS = {module: set(imports_in(ast.parse(path.read_text()))) & FILES.keys() for module, path in FILES.items()}


def test_no_import_runs_upward():
    assert [(module, used) for module in FILES for used in IMPORTS[module] if level_of(used) > level_of(module)] == []


def test_there_is_no_cycle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(FILES)


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("proofs_numeric.prover.kernel", "exp4_exact proofs_numeric"),
        ("proofs_numeric.second_opinion", "proofs_numeric exp4_exact.symbolic exp4_exact.tracing.tracer"),
    ],
)
def test_an_independent_check_shares_nothing_with_what_it_checks(package, forbidden):
    used = {each for module in FILES if is_within(module, package) for each in IMPORTS[module]}
    outside = [each for each in used if not is_within(each, package)]
    assert [each for each in outside if any(is_within(each, name) for name in forbidden.split())] == []
