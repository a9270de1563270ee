"""The way into MLflow: the workspace's database, or whatever MLFLOW_TRACKING_URI names."""

import json
import os
import sqlite3
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mlflow import MlflowClient
from mlflow.entities import Experiment, Run
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from sqlalchemy.exc import SQLAlchemyError

from ratinglab.errors import UserError
from ratinglab.settings import unknown
from ratinglab.tracking.database import FOLDER_TAG, create_database, follow_move, uri_of
from ratinglab.tracking.schema import PLANS
from ratinglab.workspace import Workspace


class StoreError(UserError):
    """MLflow could not be reached, read or written."""


@dataclass(frozen=True)
class Store:
    """An open MLflow store."""

    client: MlflowClient
    uri: str
    workspace: Workspace

    @classmethod
    def open(cls, workspace: Workspace, create: bool = False) -> "Store":
        """Connect, or say at once why not. `create` makes the workspace's database if need be."""
        own = uri_of(workspace.database)
        uri = os.environ.get("MLFLOW_TRACKING_URI") or own
        if uri == f"sqlite:///{workspace.database.name}":
            uri = own
        with _guarded(uri):
            if uri == own:
                if create:
                    create_database(workspace)
                elif not workspace.database.exists():
                    raise UserError("there are no runs here (no mlflow.db); run `train` first")
                follow_move(workspace)
            client = MlflowClient(uri)
            client.search_experiments(max_results=1)
        return cls(client, uri, workspace)

    def guarded(self) -> Any:
        """A context in which any failure of the store becomes a `StoreError`."""
        return _guarded(self.uri)

    def experiment(self, name: str, create: bool = False) -> Experiment:
        """The experiment called `name`."""
        with self.guarded():
            found = self.client.get_experiment_by_name(name)
            if found is None and create:
                found = self._create_experiment(name)
            if found is None:
                raise unknown(
                    "experiment", name, [e.name for e in self.client.search_experiments()]
                )
        if found.lifecycle_stage != "active":
            raise UserError(
                f"experiment '{name}' was deleted in MLflow; choose another experiment=, or "
                f"restore it with `mlflow experiments restore -x {found.experiment_id}`"
            )
        return found

    def runs(self, experiment: Experiment, where: str = "") -> Iterator[Run]:
        """Every run that matches an MLflow filter, newest first, however many there are."""
        token = None
        while True:
            with self.guarded():
                page = self.client.search_runs([experiment.experiment_id], where, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def plans(self, experiment: Experiment) -> list[dict[str, Any]]:
        """What each sweep in the experiment set out to run, oldest first."""
        with self.guarded(), tempfile.TemporaryDirectory() as scratch:
            files = self._files(experiment)
            names = [file.path for file in files.list_artifacts(PLANS)]
            texts = [Path(files.download_artifacts(name, scratch)).read_bytes() for name in names]
        return sorted(map(json.loads, texts), key=lambda plan: plan["started"])

    def add_plan(self, experiment: Experiment, name: str, plan: dict[str, Any]) -> None:
        """Store a plan, replacing any of the same name."""
        with self.guarded(), tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch) / f"{name}.json"
            file.write_text(json.dumps(plan), encoding="utf-8")
            self._files(experiment).log_artifact(str(file), PLANS)

    def _files(self, experiment: Experiment) -> Any:
        return get_artifact_repository(experiment.artifact_location, tracking_uri=self.uri)

    def _create_experiment(self, name: str) -> Experiment:
        # Tells the MLflow UI that these are training runs, not traces of a language model.
        tags = {"mlflow.experimentKind": "custom_model_development"}
        location = None
        if self.uri.startswith("sqlite:"):
            # Not the experiment's number, which a new database would hand out again.
            tags[FOLDER_TAG] = uuid.uuid4().hex[:12]
            location = (self.workspace.artifacts / tags[FOLDER_TAG]).as_uri()
        try:
            self.client.create_experiment(name, location, tags)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another command got there first
                raise
        return self.client.get_experiment_by_name(name)


@contextmanager
def _guarded(uri: str) -> Iterator[None]:
    try:
        yield
    except (MlflowException, SQLAlchemyError, sqlite3.Error, OSError) as error:
        root: BaseException = error
        while earlier := root.__cause__ or root.__context__:
            root = earlier
        credentials = urlsplit(uri).netloc.rpartition("@")[0]
        message = f"cannot use MLflow at {uri}: {str(root).strip().partition(chr(10))[0]}"
        raise StoreError(message.replace(credentials, "***") if credentials else message) from error
