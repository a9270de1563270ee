"""The stored form of a trial in MLflow. A change that old runs would not survive raises FORMAT.

Parameters are a trial's resolved settings, under the keys that users type: `dataset`,
`dataset.path`, `split`, `split.folds`, `split.seed`, `protocol`, `model`, `model.embedding`,
`activation`, `activation.init`, `activation.dropout_kind`, `activation.l2`, `optimizer`,
`optimizer.lr`, `optimizer.momentum`, `dropout` (the level or number as typed), `dropout.rate`,
`train.epochs`, `seed` and so on. A setting that does not apply to a trial, such as momentum under
Adam or an activation under `bias`, is absent.

Metrics, of finished trials only: `mae` and `rmse` (means over folds), `mae_std` and `rmse_std`
(with two folds or more), `val_mae` and `val_rmse` (where there is a validation part), `seconds`,
and for each fold `mae_fold_1`, `rmse_fold_1`, `val_mae_fold_1`, `val_rmse_fold_1` and
`best_epoch_fold_1`. Models trained by gradient descent add `l2_loss`. Curves are kept for diverged
trials too.

A run with the tag SEARCH is one step of a search, not a scored trial: it has validation scores,
also if it was pruned, and never a test score. A search's finalists are ordinary trials.

A run counts only once its status is FINISHED (outcome finished or pruned) or FAILED (diverged or
failed). The status is written last, so any other run is one whose writing was interrupted.
"""

from enum import StrEnum

FORMAT = 1


class Tag(StrEnum):
    FORMAT = "ratinglab.format"
    TRIAL = "ratinglab.trial"  # digest of everything that decides the result
    DATA = "ratinglab.data"  # digest of the cleaned ratings
    SPLIT = "ratinglab.split"  # digest of the folds
    CODE = "ratinglab.code"  # digest of the training code and the shipped models
    MODEL_CODE = "ratinglab.model_code"  # digest of a user's own model; absent for shipped ones
    MODEL_CLASS = "ratinglab.model_class"  # as in `model._target_`
    OUTCOME = "ratinglab.outcome"
    CAUSE = "ratinglab.cause"  # why it diverged or failed
    CHOSEN = "ratinglab.chosen"  # JSON list of the keys that a command line or study set
    COMMAND = "ratinglab.command"  # the command that ran the sweep, quoted for a shell
    DATA_SUMMARY = "ratinglab.data_summary"  # how the file was read, as printed before training
    SEARCH = "ratinglab.search"  # digest of everything that decides a search, except its budget
    SEARCH_DEFINITION = "ratinglab.search_definition"  # JSON, with a format version of its own
    SEARCH_STEP = "ratinglab.search_step"  # JSON: the trial's number and its searched values
    FINALIST = "ratinglab.finalist"  # on an ordinary trial: the search that had it scored
    COMMIT = "mlflow.source.git.commit"


class Outcome(StrEnum):
    FINISHED = "finished"
    DIVERGED = "diverged"
    FAILED = "failed"
    PRUNED = "pruned"  # only in a search


class Artifact(StrEnum):
    CONFIG = "config.yaml"
    FOLDS = "folds.csv"
    CURVES = "learning_curves.png"
    TRACEBACK = "traceback.txt"  # of a failed trial
    # Errors on the scored rows, over all folds: `id`, `ratings` (in the whole dataset), `scored`,
    # `mae`, `mse`, and for items `title` where there are titles.
    USERS = "user_errors.parquet"
    ITEMS = "item_errors.parquet"


# Under the experiment's artifact location, a JSON file for each sweep that was started:
# {"format", "command", "started" (ms), "data", "split", "code",
#  "trials": [{"trial", "name", "params"}]}. A planned trial without a run is missing.
PLANS = "plans"
# How the command of a plan starts if the plan lists a search's finalists, which are no grid.
TUNE = "ratinglab tune"

# Per-epoch series. "monitored" is the part that picks the stopping epoch: the validation part
# under `heldout`, the scored fold under `paper`. Models that have no epochs have no curves.
CURVES = ("train_rmse", "monitored_mae", "monitored_rmse")


def fold_key(metric: str, fold: int) -> str:
    """The key of a metric on one fold, counted from 1."""
    return f"{metric}_fold_{fold}"


def curve_key(curve: str, fold: int) -> str:
    """The key of one of CURVES on one fold. Its steps are epochs, counted from 1."""
    return f"curve/{fold_key(curve, fold)}"
