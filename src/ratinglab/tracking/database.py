"""The workspace's own MLflow database: creating it safely, and following it when it moves."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient

from ratinglab.workspace import Workspace

# On an experiment: its artifact folder, relative to the workspace's `mlruns/`.
FOLDER_TAG = "ratinglab.folder"

_ARTIFACT_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def uri_of(database: Path) -> str:
    """The SQLAlchemy address of a file. Only these two characters have a meaning in it."""
    return "sqlite:///" + database.as_posix().replace("%", "%25").replace("?", "%3F")


def create_database(workspace: Workspace) -> None:
    """Create the database unless it exists. It appears whole or not at all."""
    workspace.state.mkdir(parents=True, exist_ok=True)
    with FileLock(workspace.state / "database.lock"):
        if workspace.database.exists():
            return
        with tempfile.TemporaryDirectory(dir=workspace.state) as scratch:
            draft = Path(scratch) / workspace.database.name
            MlflowClient(uri_of(draft)).search_experiments(max_results=1)
            draft.rename(workspace.database)


def follow_move(workspace: Workspace) -> None:
    """Point artifact paths, which MLflow stores absolute, at where the workspace now is.

    MLflow has no call that changes them, hence the SQL.
    """
    with closing(sqlite3.connect(workspace.database, timeout=60)) as database, database:
        experiments = database.execute(
            "SELECT artifact_location, value FROM experiments"
            " JOIN experiment_tags USING (experiment_id) WHERE key = ?",
            [FOLDER_TAG],
        ).fetchall()
        for old, folder in experiments:
            new = (workspace.artifacts / folder).as_uri()
            if new == old:
                continue
            for table, column in _ARTIFACT_COLUMNS:
                database.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1)"
                    f" WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": old, "new": new},
                )
