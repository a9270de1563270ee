import pytest
from analysis.simulated import QUICK, by_rate, compared, grid, sweep

from ratinglab.report.experiment import Report

HOSTILE = ["<script>x</script>", "=1+1", "50% & a_b", "[b]$\\x{#|~^$", "_é日\x1b[2J"]


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """A report on a grid with a diverged trial, and its folder."""

    def effect(settings):
        lost = [settings[key] for key in QUICK] == ["relu", "sgd", "high"]
        return "diverged" if lost else by_rate(settings)

    report = Report("quick", compared(sweep(grid(QUICK), effect), epochs=8))
    return report, report.write(tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="session")
def hostile(tmp_path_factory):
    """The same, with markup wherever a user's text can go; and those texts."""
    typed = grid({"dataset": HOSTILE[:1], "model": HOSTILE, "optimizer": HOSTILE[:3]})
    facts = dict.fromkeys(["command", "data_summary"], " ".join(HOSTILE))
    trials = sweep(typed[1:], **facts) + sweep(typed[:1], lambda s: "failed", **facts)
    report = Report("</title><script>x</script>", compared(trials, epochs=2))
    return report, report.write(tmp_path_factory.mktemp("hostile")), HOSTILE
