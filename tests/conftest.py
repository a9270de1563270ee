import os
import shutil

import pytest

from ratinglab.sweep import worker

# Before NumPy or TensorFlow load, so that tests compute as workers do and share the cores.
os.environ.update(worker.environment())
os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    from ratinglab.tracking.database import create_database
    from ratinglab.workspace import Workspace

    workspace = Workspace(tmp_path_factory.mktemp("template"))
    create_database(workspace)
    return workspace.database


@pytest.fixture(scope="session")
def pool(tmp_path_factory):
    """One real worker for all the tests that do not need a command of their own."""
    from ratinglab.sweep.pool import Pool
    from ratinglab.workspace import Workspace

    with Pool(Workspace(tmp_path_factory.mktemp("pool"))) as shared:
        yield shared


@pytest.fixture
def lab(tmp_path, empty_database, pool):
    """A workspace that holds ratings.csv."""
    from laboratory import Lab
    from support import write_ratings

    folder = tmp_path / "lab"
    folder.mkdir()
    shutil.copy(empty_database, folder)
    write_ratings(folder)
    return Lab(folder, pool)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    quiet = ["background-networking", "component-update", "sync", "quic", "gpu"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=[f"--disable-{name}" for name in quiet]
        )
