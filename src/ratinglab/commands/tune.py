"""Search a model's settings with Optuna's TPE, score the best on the test part, and report.

usage: ratinglab tune [--dry-run] [KEY=VALUE ...]

  model=mf,mlp     a search for each; so too for listed datasets, splits and seeds
  trials=N         for each search; default: 50, unless minutes= is given
  minutes=M        for each search; trials that have started are finished
  finalists=N      how many of the best by validation get a test score; default: 10
  metric=rmse|mae  the validation error to minimise; default: rmse
  prune=false      train every trial to its end
  search=NAME      the space in conf/search/NAME.yaml; default: the model's own
  study=NAME       a whole study, such as anime
  --dry-run        show the searches, and stop

Any key of `ratinglab train` overrides the space. One value fixes it, optimizer=adam,sgd offers a
choice, and 'train.l2={low:0.01,high:0.2,log:true}' a range. The default split is holdout.

The same command resumes a stopped search, and a larger budget extends it.
"""

import shlex
from typing import TYPE_CHECKING

from ratinglab.commands import compare
from ratinglab.config.grid import TEXT_KEYS
from ratinglab.config.overrides import parse_overrides
from ratinglab.config.search import plan_tuning
from ratinglab.sweep.pool import Pool
from ratinglab.sweep.progress import Progress
from ratinglab.sweep.search.launch import tune
from ratinglab.sweep.search.plan import Tuning
from ratinglab.tracking.schema import TUNE
from ratinglab.workspace import Workspace

if TYPE_CHECKING:
    from ratinglab.sweep.search.runner import Tuned

_DRY_RUN = "--dry-run"


def main(arguments: list[str]) -> int:
    workspace = Workspace()
    tuning = planned([word for word in arguments if word != _DRY_RUN], workspace)
    if _DRY_RUN in arguments:
        notices = [f"Notice: {notice}." for notice in tuning.sweep.notices]
        print(*notices, *tuning.searches, sep="\n")
        return 0
    failed = run(tuning, workspace).failed
    print()
    compare.main([f"experiment={tuning.sweep.experiment}"])
    return int(failed)


def planned(arguments: list[str], workspace: Workspace) -> Tuning:
    axes = parse_overrides(arguments, text=(*TEXT_KEYS, "search"), sweep=True)
    return plan_tuning(axes, workspace, f"{TUNE} {shlex.join(arguments)}".strip())


def run(tuning: Tuning, workspace: Workspace) -> "Tuned":
    """Run searches in front of the user."""
    with Pool(workspace) as pool:
        return tune(tuning, pool, workspace, Progress())
