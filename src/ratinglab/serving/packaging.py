"""Saving a recommender as an MLflow model that needs nothing but a package index."""

import shutil
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
from mlflow.models import Model as MlflowModel

from ratinglab.serving import pyfunc, storage
from ratinglab.serving.destination import check_folder, replacing
from ratinglab.serving.own_code import OwnCode, pinned
from ratinglab.serving.recommender import Recommender
from ratinglab.workspace import PACKAGE, SHIPPED

# What loading and answering import. ratinglab itself is on no index, so its code is copied.
REQUIRED = (
    *("mlflow", "tensorflow", "numpy", "pandas", "pyarrow"),
    *("pydantic", "beautifulsoup4", "filelock"),
)


def save(recommender: Recommender, folder: Path, overwrite: bool = False) -> Path:
    """Write the model, and load it again before it takes the place of an earlier one."""
    check_folder(folder, overwrite)
    code = recommender.code or OwnCode.of(type(recommender.trained.predictor.model))
    run = recommender.facts.get("run", {})
    description = MlflowModel(run_id=run.get("id"))
    example = {"user": recommender.users[0], "item": recommender.item_ids[:2]}
    with replacing(folder) as draft:
        mlflow.pyfunc.save_model(
            draft,
            loader_module=pyfunc.__name__,
            code_paths=[str(PACKAGE)],
            mlflow_model=description,
            signature=pyfunc.signature(titles=recommender.titles is not None),
            input_example=pd.DataFrame(example),
            pip_requirements=sorted({*map(pinned, REQUIRED), *code.requirements}),
            metadata={"ratinglab_format": storage.FORMAT, **recommender.facts},
            # Otherwise MLflow takes along the lock file of any uv project in the current folder.
            uv_project_path=draft.parent,
        )
        # MLflow puts this copy first on the import path, so it must be a whole ratinglab.
        shutil.copytree(SHIPPED, draft / storage.CODE / PACKAGE.name / "conf", dirs_exist_ok=True)
        storage.write(recommender, code, draft)
        description.model_size_bytes = sum(file.stat().st_size for file in draft.rglob("*"))
        description.save(draft / "MLmodel")
        storage.read(draft)
        check_folder(folder, overwrite)
    return folder
