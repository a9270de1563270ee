"""The files that go with a trial's run."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ratinglab.sweep.result import TrialResult
from ratinglab.tracking.schema import Artifact, Outcome

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")


def write_artifacts(result: TrialResult, folder: Path) -> None:
    result.describe_in(folder)
    if any(fold.history for fold in result.folds.values()):
        _learning_curves(result).savefig(folder / Artifact.CURVES)
    if result.verdict()[0] == Outcome.FINISHED:
        folds = [{"fold": fold, **each.scores} for fold, each in sorted(result.folds.items())]
        pd.DataFrame(folds).to_csv(folder / Artifact.FOLDS, index=False)
        for name, table in _error_tables(result).items():
            table.to_parquet(folder / name, index=False, compression="zstd")


def _error_tables(result: TrialResult) -> dict[Artifact, pd.DataFrame]:
    data, rows = result.job.data, result.job.data.rows
    sums = [each.error_sums for _, each in sorted(result.folds.items())]
    users, items = np.split(sum(each for each in sums if each is not None), [rows.n_users], axis=1)
    sides = {
        Artifact.USERS: (data.user_ids, rows.user, users, None),
        Artifact.ITEMS: (data.item_ids, rows.item, items, data.titles),
    }
    tables = {}
    for name, (ids, column, (scored, absolute, squared), titles) in sides.items():
        table = pd.DataFrame(
            {
                "id": ids,
                "ratings": np.bincount(column, minlength=len(ids)),
                "scored": scored.astype(np.int64),
                "mae": absolute / np.maximum(scored, 1),
                "mse": squared / np.maximum(scored, 1),
            }
        )
        tables[name] = (table if titles is None else table.assign(title=titles))[scored > 0]
    return tables


def _learning_curves(result: TrialResult) -> Figure:
    trial = result.job.trial
    monitored = "Validation" if trial.recipe.protocol == "heldout" else "Scored fold's"
    monitor = trial.recipe.train.monitor if trial.recipe.train else "mae"
    panels = {
        "train_rmse": "Training RMSE, with dropout",
        f"monitored_{monitor}": f"{monitored} {monitor.upper()} (dot: the epoch kept)",
    }
    figure = Figure(figsize=(9, 3.6), dpi=90)
    figure.subplots_adjust(left=0.07, right=0.98, top=0.82, bottom=0.14)
    figure.suptitle(trial.name(), parse_math=False, fontsize=11)
    for axes, (curve, title) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for fold, each in sorted(result.folds.items()):
            values = [getattr(epoch, curve) for epoch in each.history]
            kept = [int(each.scores["best_epoch"]) - 1] if each.scores else []
            colour = _COLOURS[(fold - 1) % len(_COLOURS)]
            epochs = range(1, len(values) + 1)
            axes.plot(epochs, values, "-o", markevery=kept, color=colour, label=f"fold {fold}")
        axes.set_title(title, fontsize=10, y=1)
        axes.set_xlabel("epoch")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(5))
    if 1 < len(result.folds) <= len(_COLOURS):
        figure.axes[0].legend(loc="upper right", frameon=False, fontsize=9)
    return figure
