"""Compare an experiment's trials from MLflow, print the tables and write the report.

usage: ratinglab compare [KEY=VALUE ...]

  experiment=NAME  default: the experiment with the latest run
  by=SETTING       what to compare; default: activation, or else the first setting that varies
  within=SETTING   a table for each of its values, as there is for each model
  metric=mae|rmse  default: mae
  output=DIR       default: reports/NAME
  plan=FILE        a JSON file whose "trials" lists the only trials to compare
"""

from pathlib import Path
from typing import Literal

from ratinglab.config.command import command_settings
from ratinglab.settings import Settings
from ratinglab.workspace import Workspace


class CompareSettings(Settings):
    """The keys of conf/compare.yaml."""

    experiment: str | None = None
    by: str | None = None
    within: str | None = None
    metric: Literal["mae", "rmse"] = "mae"
    output: Path | None = None
    plan: Path | None = None


def main(arguments: list[str]) -> int:
    workspace = Workspace()
    settings = command_settings("compare", arguments, CompareSettings, workspace)

    from ratinglab.report.experiment import compare  # after the settings, so mistakes fail fast

    report = compare(
        settings.experiment,
        settings.by,
        settings.metric,
        within=settings.within,
        plan=settings.plan,
        workspace=workspace,
    )
    if settings.experiment is None:
        print(f"Comparing {report.experiment!r}, the experiment with the latest run.")
    report.show()
    page = report.write(settings.output) / "report.html"
    shown = page.relative_to(workspace.root) if page.is_relative_to(workspace.root) else page
    print(f"\nReport: {shown}")
    return 0
