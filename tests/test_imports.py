"""Imports run one way: from synth to rtl to golden's Spec and formats, and down the layers of each."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_bytes()
    )
    for package in ("golden", "rtl", "synth")
    for path in (ROOT / package).rglob("*.py")
}


def imports(tree):
    """Every module that is loaded, inside functions too."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            continue
        yield from imports(node)
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "relative imports would escape these tests"
            members = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (member if member in SOURCES else node.module for member in members)


IMPORTS = {module: set(imports(tree)) for module, tree in SOURCES.items()}


def imported_by(package):
    return {name for module, names in IMPORTS.items() if module.split(".")[0] == package for name in names}


def packages(modules):
    return {module.split(".")[0] for module in modules}


def test_golden_knows_no_hardware():
    assert "numba" in packages(imported_by("golden"))
    assert not packages(imported_by("golden")) & {"rtl", "synth", "amaranth"}


def test_rtl_shares_the_formats_with_the_models_and_no_arithmetic():
    from_golden = {name for name in imported_by("rtl") if name.startswith("golden")}
    shared = {"spec", "formats", "options", "factors", "catalogue", "constellations"}
    assert "golden.formats" in from_golden
    assert {name for name in from_golden if name.rpartition(".")[2] not in shared} == set()


def test_rtl_opens_no_file_and_starts_no_process():
    assert not packages(imported_by("rtl")) & {
        "synth",
        "os",
        "io",
        "pathlib",
        "shutil",
        "subprocess",
        "tempfile",
    }
    trees = [tree for module, tree in SOURCES.items() if module.startswith("rtl")]
    assert "open" not in {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


def test_the_product_needs_neither_tests_nor_benchmarks():
    assert not packages(set().union(*IMPORTS.values())) & {"tests", "benchmarks", "pytest"}


def test_no_modules_import_each_other():
    graph = {module: names & SOURCES.keys() for module, names in IMPORTS.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(SOURCES)


LAYERS = {
    "golden": [
        "arrays cache catalogue constellations factors",
        "combinations",
        "spec",
        "formats signals voice",
        "kernels shapes",
        "families filter metrics scenarios theory tuning",
    ],
    "rtl": ["cells registers", "schedule", "blocks context", "stages", "families shell", "core"],
    "synth": [
        "errors support",
        "flow recordings",
        "cosim hdl sizing",
        "export request",
        "analysis board",
        "runs search sweep",
        "cli",
        "commands",
        "__main__",
    ],
}
"""Lowest first. A module imports only from its own layer and those below it."""


@pytest.mark.parametrize("package", LAYERS)
def test_no_layer_imports_one_above_it(package):
    height = {part: level for level, layer in enumerate(LAYERS[package]) for part in layer.split()}
    inside = {module: height[module.split(".")[1]] for module in SOURCES if module.startswith(f"{package}.")}
    # This one only finds a family's modules by name, which is how the Spec and the formats reach them.
    inside.pop("golden.families", None)
    upward = [
        f"{module} imports {name}"
        for module, level in inside.items()
        for name in IMPORTS[module]
        if inside.get(name, 0) > level
    ]
    assert upward == []


def test_no_command_imports_another():
    commands = {module for module in SOURCES if module.startswith("synth.commands.")}
    assert len(commands) >= 5 and not any(IMPORTS[command] & commands for command in commands)
