"""A recommender as plain files, inside an MLflow model's folder. Nothing is pickled.

data/model.json   the format's version, the model's class and settings, and where it came from
data/ids.json     user ids, item ids and titles, in the order of the table's rows
data/arrays.npz   the weights, the fallback, the prior of new users, and who rated what
code/             the modules of a user's own model, beside those of ratinglab
"""

import json
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ratinglab.errors import UserError

if TYPE_CHECKING:
    from ratinglab.serving.own_code import OwnCode
    from ratinglab.serving.recommender import Recommender

FORMAT = 1
DATA, CODE = "data", "code"
MANIFEST, IDS, ARRAYS = (f"{DATA}/{name}" for name in ("model.json", "ids.json", "arrays.npz"))

# A few pairs are stored with their predictions, which the code that loads them must repeat.
PROBES, TOLERANCE = 64, 1e-3
_DENSE = "dense."


def write(recommender: "Recommender", code: "OwnCode", folder: Path) -> None:
    trained, titles, prior = recommender.trained, recommender.titles, recommender.prior
    predictor = trained.predictor
    manifest = {
        "format": FORMAT,
        "class": code.target,
        "model": predictor.model.model_dump(mode="json"),
        "activation": predictor.activation,
        "mean": predictor.weights.mean,
        "scale": predictor.scale,
        "noise": prior.noise,
        "files": sorted(code.files),
        "requirements": sorted(code.requirements),
        "facts": recommender.facts,
    }
    ids = {
        "users": trained.ids.tolist(),
        "items": recommender.item_ids.tolist(),
        "titles": None if titles is None else titles.tolist(),
    }
    sizes = [[len(trained.ids)], [len(recommender.item_ids)]]
    probes = np.random.default_rng(0).integers(0, sizes, (2, PROBES), np.int32)
    arrays: dict[str, Any] = {
        "table": predictor.weights.table,
        **{_DENSE + name: array for name, array in predictor.weights.dense.items()},
        "counts": predictor.fallback.counts,
        "offsets": predictor.fallback.offsets,
        "centre": prior.centre,
        "axes": prior.axes,
        "starts": trained.starts,
        "rated": trained.rated,
        "probes": probes,
        "expected": predictor.predict(*probes, clip=False),
    }
    (folder / DATA).mkdir()
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2), encoding="utf-8")
    (folder / IDS).write_text(json.dumps(ids), encoding="utf-8")
    np.savez(folder / ARRAYS, **arrays)
    code.write(folder / CODE)


def read(folder: Path) -> "Recommender":
    """Load an exported folder. The code of a user's own model is run, so trust it as a program."""
    if not (folder / MANIFEST).is_file():
        problem = "is not an exported model" if folder.exists() else "does not exist"
        raise UserError(f"{folder} {problem}; `ratinglab export output=DIR` makes one")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise UserError(
                f"{folder} is stored in format {manifest['format']}, and this ratinglab reads up "
                f"to {FORMAT}; upgrade ratinglab"
            )
        with np.load(folder / ARRAYS, allow_pickle=False) as stored:
            arrays = dict(stored)
        recommender = _assembled(folder.absolute(), manifest, arrays)
        probes, expected = arrays["probes"], arrays["expected"]
    except (OSError, EOFError, ValueError, LookupError, TypeError, zipfile.BadZipFile) as error:
        raise UserError(f"{folder} is damaged ({error!r:.200}); export it again") from error

    predictor = recommender.trained.predictor
    found = predictor.predict(*probes, clip=False)
    if not np.allclose(found, expected, rtol=0, atol=TOLERANCE * predictor.scale.unit):
        raise UserError(
            f"{folder} predicts otherwise than when it was fitted, so the code of "
            f"{manifest['class']} or of ratinglab has changed since; export it again"
        )
    return recommender


def _assembled(folder: Path, manifest: dict[str, Any], arrays: dict[str, Any]) -> "Recommender":
    from ratinglab.serving.runtime import start_tensorflow

    start_tensorflow()
    import pandas as pd

    from ratinglab.models.base import Weights
    from ratinglab.serving.audience import Audience
    from ratinglab.serving.own_code import OwnCode
    from ratinglab.serving.prior import Prior
    from ratinglab.serving.recommender import Recommender
    from ratinglab.training.fallback import Fallback
    from ratinglab.training.predictor import Predictor
    from ratinglab.training.scale import Scale

    ids = json.loads((folder / IDS).read_bytes())
    users, items = pd.Index(ids["users"]), pd.Index(ids["items"])
    if len(users) + len(items) != len(arrays["table"]):
        raise ValueError(f"{IDS} does not match {ARRAYS}")
    files = {name: (folder / CODE / name).read_bytes() for name in manifest["files"]}
    code = OwnCode(manifest["class"], files, frozenset(manifest["requirements"]))
    dense = {key.removeprefix(_DENSE): arrays[key] for key in arrays if key.startswith(_DENSE)}
    predictor = Predictor(
        model=code.load(folder / CODE).parse(manifest["model"], "model"),
        activation=manifest["activation"],
        weights=Weights(arrays["table"], manifest["mean"], dense),
        fallback=Fallback(arrays["counts"], arrays["offsets"]),
        scale=Scale(*manifest["scale"]),
        n_users=len(users),
    )
    return Recommender(
        trained=Audience(users, predictor, arrays["starts"], arrays["rated"]),
        item_ids=items,
        titles=None if ids["titles"] is None else pd.Index(ids["titles"]),
        prior=Prior(arrays["centre"], arrays["axes"], manifest["noise"]),
        facts=manifest["facts"],
        code=code,
    )
