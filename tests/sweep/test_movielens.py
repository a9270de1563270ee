"""Scores on the real MovieLens-100K, which arrives through the package index."""

import pytest

pytestmark = pytest.mark.xdist_group("sweeps")


def test_the_papers_best_setting_and_our_defaults_score_as_they_should(lab):
    published = "protocol=paper model=single_mean activation=selu optimizer=adam dropout=none"
    (paper,) = lab.sweep(f"{published} optimizer.lr=0.001", base="")
    assert 0.705 <= paper.metrics["mae"] <= 0.722
    (defaults,) = lab.sweep(base="")
    assert defaults.metrics["mae"] <= 0.730
    assert defaults.metrics["scored"] == 100_000
