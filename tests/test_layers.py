"""Data flows one way, so packages may not import what lies downstream."""

import pytest
from support import PROJECT, imports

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
