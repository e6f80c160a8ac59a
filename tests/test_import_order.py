"""Imports go one way: each package imports only from the levels below it."""

import ast

import pytest

from tests.support import ROOT, run_python

PACKAGE = ROOT / "sedlm_keras"
# From the top level to the bottom one. Entries on one level do not import each other.
LEVELS = [
    "__main__",
    "cli",
    "demo",
    "api",
    "tuning lifelong scoring",
    "training",
    "exporters",
    "report",
    "evaluation",
    "inference",
    "models survey",
    "runs",
    "features losses",
    "layers augmentation postprocessing metrics synthesis",
    "datasets",
    "annotations",
    "audio plotting",
    "outputs",
    "settings",
    "backend files directories",
    "events errors allocator console subprocesses temporary prefetch",
]
LEVEL_INDICES = {name: index for index, level in enumerate(LEVELS) for name in level.split()}
SOURCE_FILES = [path for path in sorted(PACKAGE.rglob("*.py")) if path != PACKAGE / "__init__.py"]


def list_imported_packages(path):
    """Covers imports inside functions and under TYPE_CHECKING too."""
    modules = []
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            modules += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
    names = {module.split(".")[1] for module in modules if module.startswith("sedlm_keras.")}
    return names & LEVEL_INDICES.keys()


def get_package(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def test_every_package_has_a_level():
    assert set(map(get_package, SOURCE_FILES)) == LEVEL_INDICES.keys()


def test_imports_go_down_only():
    violations = [
        f"{path.relative_to(PACKAGE)} imports {imported}"
        for path in SOURCE_FILES
        for imported in list_imported_packages(path) - {get_package(path)}
        if LEVEL_INDICES[imported] <= LEVEL_INDICES[get_package(path)]
    ]
    assert violations == []


@pytest.mark.parametrize("name", ["load", "Detector", "events_from_probabilities"])
def test_inference_loads_neither_training_nor_keras(name):
    modules = run_python(f"import sys; from sedlm_keras import {name}; print(*sys.modules)").split()
    assert "sedlm_keras.training" not in modules
    assert "keras" not in modules
