"""The files that programs read: the CSV tables and metrics.json."""

import json
import math
from collections import Counter
from typing import Any

import pandas as pd

from ratinglab.analysis.cohorts import Cohort
from ratinglab.analysis.comparison import Comparison
from ratinglab.analysis.search.contest import Contest
from ratinglab.analysis.trials import FINISHED, SCORES, UNFINISHED
from ratinglab.report.formats.text import inert


def csv(frame: pd.DataFrame) -> str:
    """Unrounded, and safe to open in a spreadsheet."""
    text = frame.select_dtypes(exclude=["number", "bool"]).columns
    safe = frame.assign(**{column: frame[column].map(inert) for column in text})
    return safe.rename(columns=inert).to_csv(index=False, lineterminator="\r\n")


def metrics(comparison: Comparison) -> str:
    """A few numbers for `dvc metrics`. The same trials give the same bytes: no ids, no times."""
    counts = Counter(comparison.source.runs["outcome"])
    found: dict[str, Any] = {"trials": {key: counts[key] for key in (FINISHED, *UNFINISHED)}}
    cohorts = {cohort.label: _metrics(cohort) for cohort in comparison.cohorts if cohort.best}
    found |= next(iter(cohorts.values())) if len(cohorts) == 1 else cohorts
    searches = {contest.label: _winners(contest) for contest in comparison.contests}
    if searches:
        found["winners"] = next(iter(searches.values())) if len(searches) == 1 else searches
    return json.dumps(found, indent=2, allow_nan=False) + "\n"


def _numbers(values: dict[Any, float]) -> dict[str, float]:
    return {key: float(f"{value:.6g}") for key, value in values.items() if math.isfinite(value)}


def _winners(contest: Contest) -> dict[str, Any]:
    return {one.name: _numbers(one.losses(one.winner)) for one in contest.entries if one.winner}


def _metrics(cohort: Cohort) -> dict[str, Any]:
    runs = cohort.trials.runs
    groups: dict[str, Any] = {}
    for panel in cohort.panels:
        place = groups
        for value in panel.fixed.values() if len(cohort.panels) > 1 else ():
            place = place.setdefault(value, {})
        for group, row in panel.groups[["mean", "variance"]].to_dict("index").items():
            place[str(group or "all")] = _numbers(row)
    return {
        "best": _numbers({key: runs[key][str(cohort.best)] for key in SCORES}),
        cohort.metric: groups,
    }
