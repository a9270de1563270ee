"""Compare an experiment: the entry point for the command and for Python."""

import json
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import get_args

from rich.console import Console

from ratinglab.analysis.comparison import Comparison, compare_trials
from ratinglab.analysis.trials import Metric
from ratinglab.errors import UserError
from ratinglab.report.blocks import Document
from ratinglab.report.folder import default_folder, write_folder
from ratinglab.report.formats import data, latex, markdown, page, terminal
from ratinglab.report.outline import outline
from ratinglab.settings import unknown
from ratinglab.workspace import Workspace

TABLES = ("trials", "summary", "pairs", "like_for_like", "shares", "unfinished")


@dataclass(frozen=True)
class Report:
    """An experiment's comparison, whose TABLES are data frames, and the ways to present it.

    `command` repeats it. `left_out` counts the runs that were not read, by reason.
    """

    experiment: str
    comparison: Comparison
    command: str = "ratinglab compare"
    left_out: Mapping[str, int] = field(default_factory=dict)
    workspace: Workspace = field(default_factory=Workspace)

    @cached_property
    def document(self) -> Document:
        return outline(self.experiment, self.comparison, self.command, self.left_out)

    def show(self, console: Console | None = None) -> None:
        """Print the findings and the main tables."""
        terminal.show(self.document, console or Console())

    def html(self) -> str:
        return page.page(self.document)

    def write(self, folder: Path | None = None) -> Path:
        """Write every file, by default to `reports/NAME`, and return the folder."""
        folder = folder or default_folder(self.workspace, self.experiment)
        tables = {name: getattr(self.comparison, name) for name in TABLES}
        tables |= self.comparison.searches
        texts = {f"{name}.csv": data.csv(table) for name, table in tables.items()} | {
            "metrics.json": data.metrics(self.comparison),
            "summary.md": markdown.markdown(self.document),
            "tables.tex": latex.latex(self.document),
            "report.html": self.html(),
        }
        files = {name: text.encode() for name, text in texts.items()}
        for chart in self.document.charts:
            files |= {
                f"{chart.name}.png": chart.picture.png,
                f"{chart.name}.svg": chart.picture.svg,
            }
        own = self.workspace.reports.resolve() in folder.resolve().parents
        write_folder(folder, files, own)
        return folder


def compare(
    experiment: str | None = None,
    by: str | None = None,
    metric: Metric = "mae",
    *,
    within: str | None = None,
    plan: Path | None = None,
    workspace: Workspace | None = None,
) -> Report:
    """Read an experiment from MLflow and analyse it. Nothing is written until `Report.write`.

    `experiment` defaults to the one with the latest run. Each value of the setting `within` gets
    tables of its own. `plan` names a JSON file whose "trials" lists the only trials to compare,
    and whose "searches" the only searches.
    """
    # MLflow takes seconds to import, and a `Report` of frames from elsewhere does not need it.
    from ratinglab.tracking.reading import latest_experiment, read_trials
    from ratinglab.tracking.searches import histories, search_runs
    from ratinglab.tracking.store import Store

    if metric not in get_args(Metric):
        raise unknown("metric", metric, get_args(Metric))
    workspace = workspace or Workspace()
    only, wanted = (None, None) if plan is None else _planned(workspace.root / plan)
    store = Store.open(workspace)
    experiment = latest_experiment(store) if experiment is None else experiment
    trials, left_out = read_trials(store, experiment, only)
    searches = histories(search_runs(store, store.experiment(experiment)))
    searches = [one for one in searches if wanted is None or one.search in wanted]
    options = {"experiment": experiment, "by": by, "within": within, "metric": metric, "plan": plan}
    typed = [f"{key}={value}" for key, value in options.items() if value is not None]
    command = shlex.join(["ratinglab", "compare", *typed])
    comparison = compare_trials(trials, by, metric, searches, within)
    return Report(experiment, comparison, command, left_out, workspace)


def _planned(plan: Path) -> tuple[Collection[str], Collection[str]]:
    """The digests of a plan's trials, and of its searches."""
    try:
        content = json.loads(plan.read_bytes())
    except OSError as error:
        raise UserError(f"plan={plan}: {error.strerror}") from error
    except ValueError as error:
        raise UserError(f"plan={plan}: not JSON ({error})") from error
    content = content if isinstance(content, dict) else {}
    trials, searches = content.get("trials"), content.get("searches", {})
    if not isinstance(searches, dict):
        raise UserError(f'plan={plan}: "searches" must be an object whose keys are digests')
    listed = isinstance(trials, list) and all(isinstance(one, str) for one in trials)
    if not (listed and (trials or searches)):
        raise UserError(f'plan={plan}: must hold "trials", a list of trial digests')
    return frozenset(content["trials"]), frozenset(searches)
