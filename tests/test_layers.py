"""Data flows one way, so packages may not import what lies downstream."""

import ast

import pytest
from support import PROJECT

FORBIDDEN = {
    "data": {"tensorflow", "mlflow", "hydra"},
    "models": {"mlflow", "hydra"},
    "training": {"mlflow", "hydra"},
    "tracking": {"tensorflow"},
    "analysis": {"tensorflow", "mlflow", "hydra"},
    "report": {"tensorflow"},
    "serving": {"hydra"},
}
SOURCE = PROJECT / "src"


def imports(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
            yield node.module


@pytest.mark.parametrize("package", FORBIDDEN)
def test_a_package_reaches_no_forbidden_library(package):
    waiting, seen = list((SOURCE / "ratinglab" / package).rglob("*.py")), set()
    assert waiting
    while waiting:
        seen.add(file := waiting.pop())
        for name in imports(file):
            assert name.partition(".")[0] not in FORBIDDEN[package], f"{file} imports {name}"
            own = SOURCE.joinpath(*name.split(".")).with_suffix(".py")
            if own.exists() and own not in seen:
                waiting.append(own)
