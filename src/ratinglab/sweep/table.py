"""The table that ends a sweep."""

from collections.abc import Sequence

from rich import box
from rich.table import Table

from ratinglab.sweep.progress import Progress, counted
from ratinglab.tracking.record import Summary
from ratinglab.tracking.schema import Outcome

SHOWN = 30
_COLUMNS = {"val_mae": "val MAE", "mae": "MAE", "mae_std": "± folds", "rmse": "RMSE"}


def show_results(summaries: Sequence[Summary], progress: Progress) -> None:
    """The best finished trials, then every trial that did not finish, with its cause."""
    kinds: dict[tuple[str, str], list[Summary]] = {}
    for summary in summaries:
        if summary.outcome == Outcome.FINISHED:
            kinds.setdefault(summary.kind, []).append(summary)
    for finished in kinds.values():
        _show_best(finished, progress)
    if len(kinds) > 1:
        progress.say("Each table has its own data, split or protocol: they cannot be compared.")
    for outcome in (Outcome.DIVERGED, Outcome.FAILED):
        if spoilt := [summary for summary in summaries if summary.outcome == outcome]:
            progress.say(f"{counted(len(spoilt), 'trial')} {outcome}:")
            for summary in spoilt:
                progress.say(f"  {summary.name}: {summary.cause}")


def _show_best(finished: list[Summary], progress: Progress) -> None:
    validated = all("val_mae" in summary.metrics for summary in finished)
    order = "val_mae" if validated else "mae"
    finished.sort(key=lambda summary: summary.metrics[order])
    keys = [key for key in _COLUMNS if any(key in summary.metrics for summary in finished)]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("trial", overflow="fold")
    for key in keys:
        table.add_column(_COLUMNS[key], justify="right", no_wrap=True)
    for summary in finished[:SHOWN]:
        scores = (f"{summary.metrics[k]:.4f}" if k in summary.metrics else "" for k in keys)
        table.add_row(summary.name, *scores)
    progress.console.print(table)
    if len(finished) > 1:
        shown = f"The best {SHOWN} of {len(finished)}" if len(finished) > SHOWN else "Best first"
        progress.say(f"{shown}, by {'validation MAE' if validated else 'MAE'}.")
