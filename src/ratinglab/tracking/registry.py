"""Exported models in MLflow's model registry.

No `models:/` address is handed to MLflow, which would look it up in the current folder's database
rather than in the store's, and create one if there is none.
"""

import re
from pathlib import Path

import mlflow.artifacts
from mlflow.entities import LoggedModelStatus
from mlflow.exceptions import MlflowException

from ratinglab.errors import UserError
from ratinglab.tracking.store import Store

_ADDRESS = re.compile(r"models:/(?P<name>[^/@]+)(/(?P<version>\d+)|@(?P<alias>.+))")


def register(store: Store, folder: Path, run_id: str, name: str, alias: str | None = None) -> str:
    """Store a copy of `folder` as the next version of `name`, and return its `models:/` address.

    The version and its alias come last, so neither ever names a model that is not whole.
    """
    client = store.client
    with store.guarded():
        experiment = client.get_run(run_id).info.experiment_id
        model = client.create_logged_model(experiment, "model", source_run_id=run_id)
        client.log_model_artifacts(model.model_id, str(folder))
        client.finalize_logged_model(model.model_id, LoggedModelStatus.READY)
        try:
            client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        version = client.create_model_version(
            name, model.artifact_location, run_id, model_id=model.model_id
        ).version
        if alias:
            client.set_registered_model_alias(name, alias, version)
    return f"models:/{name}/{version}"


def fetch(store: Store, address: str) -> Path:
    """The folder of `models:/NAME/VERSION` or `models:/NAME@ALIAS`; from a server, a copy."""
    if not (parts := _ADDRESS.fullmatch(address)):
        raise UserError(f"{address} must be models:/NAME@ALIAS or models:/NAME/VERSION")
    client, (name, version, alias) = store.client, parts.groupdict().values()
    with store.guarded():
        try:
            version = version or client.get_model_version_by_alias(name, alias).version
            location = client.get_model_version_download_uri(name, version)
        except MlflowException as error:
            raise UserError(f"cannot load {address}: {' '.join(error.message.split())}") from None
        folder = mlflow.artifacts.download_artifacts(location, tracking_uri=store.uri)
    return Path(folder)
