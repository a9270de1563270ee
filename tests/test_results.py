"""The results page agrees with the summaries committed beside it."""

import re
from pathlib import Path

import pandas as pd
import pytest

from ratinglab.report import words

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (DOCS / "results.md").read_text(encoding="utf-8")
SUMMARIES = sorted(path.name for path in (DOCS / "results").glob("*.csv"))


def test_the_page_links_every_file_of_results_and_no_other():
    linked = set(re.findall(r"\]\(results/(.+?)\)", PAGE))
    assert linked == {path.name for path in (DOCS / "results").iterdir()}


@pytest.mark.parametrize("name", SUMMARIES)
def test_the_table_after_a_link_is_that_summary(name):
    table = re.search(r"(^\|.*\n)+", PAGE.partition(f"(results/{name})")[2], re.MULTILINE)[0]
    measured = re.sub(r" \(.*?\)", "", table)  # without the published values
    shown = re.findall(r"(\w*elu)\W.*?((?:\d\.\d{4} \| ){3}\S+)", measured)
    assert shown == [
        (
            row["activation"],
            " | ".join(words.score(row[key]) for key in ("min", "max", "mean"))
            + f" | {words.variance(row['variance'])}",
        )
        for row in pd.read_csv(DOCS / "results" / name).to_dict("records")
    ]
