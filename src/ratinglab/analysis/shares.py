"""The share of the variance of fold scores that each factor, pair of factors and noise explains.

The variance splits exactly into three: between settings, between the seeds of a setting, and
between the folds of a trial. The first is then split by least squares. A term's share is what the
fit loses without it (a type II sum of squares), which on a complete grid is the classical
analysis of variance. On an incomplete grid terms overlap, and the overlap is given to none.
"""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

from ratinglab.analysis.design import Design, nested_in, parents
from ratinglab.analysis.paired import Floats
from ratinglab.analysis.trials import Metric, Trials

MAX_CELLS = 1500  # columns of the least-squares fit, whose cost is cubic in them
COLUMNS = ["source", "kind", "share", "df"]


@dataclass(frozen=True)
class Shares:
    """`table` has a row for each source, and its shares sum to 1; or it is empty, for `why_not`.

    `kind` is "factor", "pair", "rest" (higher interactions), "overlap" or "noise".
    """

    table: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COLUMNS))
    why_not: str = ""

    def share(self, source: str) -> float:
        """The share of a source; NaN if it was not measured."""
        return float(self.table.set_index("source")["share"].get(source, np.nan))


@dataclass(frozen=True)
class _Term:
    name: str
    cells: frozenset[str]  # the settings whose combinations it fits
    needs: frozenset[str]  # those, and the settings that decide whether they apply


# On a busy machine BLAS threads wait for each other, and these small fits take many seconds.
@threadpool_limits.wrap(limits=1, user_api="blas")
def variance_shares(trials: Trials, design: Design, metric: Metric) -> Shares:
    """Split the variance of finished trials. Every setting weighs the same, whatever its seeds."""
    factors = list(design.factors)
    if not factors:
        return Shares(why_not="no setting varies among the finished trials")
    setting = trials.settings.groupby(factors, sort=False).ngroup()
    scores = trials.runs[metric].groupby(setting)
    seed_noise = scores.var(ddof=0).mean()
    fold_noise = trials.folds[metric].groupby(level=0).var(ddof=0).groupby(setting).mean().mean()
    means = scores.mean().to_numpy()
    total = means.var() + seed_noise + fold_noise
    if total < 1e-24:
        return Shares(why_not="every trial has the same score")

    grid = trials.settings[~setting.duplicated()]
    mains = [_main_effect(grid, key, factors) for key in factors]
    pairs = [
        _Term(f"{a.name} × {b.name}", a.cells | b.cells, a.needs | b.needs)
        for a, b in combinations(mains, 2)
        if not (a.needs < b.cells or b.needs < a.cells)
    ]
    cells = {term: _cells(grid, term) for term in mains}
    for term in mains:
        if len(mains) > 1 and len(grid) == cells[term].max() + 1 and len(term.cells) == 1:
            return Shares(why_not=f"no two settings share a value of {term.name}, as in a search")
    cells |= {term: _cells(grid, term) for term in pairs}
    if (size := sum(of.max() + 1 for of in cells.values())) > MAX_CELLS:
        return Shares(why_not=f"the settings form {size} pairs of values; the limit is {MAX_CELLS}")

    fit = _Fit(cells, means)
    rows = [(term.name, "factor", *fit.gain(term, mains)) for term in mains]
    if tied := [name for name, _, _, df in rows if not df]:
        return Shares(why_not=f"{', '.join(tied)} never changed without another setting changing")
    rows += [(term.name, "pair", *fit.gain(term, mains + pairs)) for term in pairs]
    rows = [row for row in rows if row[3]]
    explained, rank = fit.explained(mains + pairs)
    if rank < len(grid):
        rows.append(("higher interactions", "rest", means.var() - explained, len(grid) - rank))
    if abs(overlap := means.var() - sum(row[2] for row in rows)) > 1e-9 * total:
        rows.append(("overlap of factors", "overlap", overlap, 0))
    if len(trials) > len(grid):
        rows.append(("seeds", "noise", seed_noise, len(trials) - len(grid)))
    if len(trials.folds) > len(trials):
        rows.append(("folds", "noise", fold_noise, len(trials.folds) - len(trials)))
    table = pd.DataFrame(rows, columns=COLUMNS)
    return Shares(table.assign(share=table["share"] / total))


def _main_effect(grid: pd.DataFrame, key: str, factors: list[str]) -> _Term:
    """A nested factor is fitted within its parent, and one that may not apply after it."""
    cells = {key, *nested_in(grid, key)}
    needs = set(cells)
    applies = grid[key] != ""
    if not applies.all():
        needs |= {
            other
            for other in (*parents(key), "model")
            if other in factors and applies.groupby(grid[other]).nunique().max() == 1
        }
    return _Term(key, frozenset(cells), frozenset(needs))


def _cells(grid: pd.DataFrame, term: _Term) -> np.ndarray:
    return grid.groupby(sorted(term.cells)).ngroup().to_numpy()


class _Fit:
    """Least squares on the cell indicators of any of the terms, from one Gram matrix."""

    def __init__(self, cells: dict[_Term, np.ndarray], scores: Floats) -> None:
        n = len(scores)
        blocks = [sparse.csr_array((np.ones(n), (np.arange(n), of))) for of in cells.values()]
        edges = np.cumsum([0, *(block.shape[1] for block in blocks)])
        self._columns = {term: np.arange(edges[i], edges[i + 1]) for i, term in enumerate(cells)}
        design = sparse.hstack(blocks)
        self._gram = (design.T @ design).toarray() / n
        self._moments = design.T @ (scores - scores.mean()) / n
        self._known: dict[tuple[_Term, ...], tuple[float, int]] = {(): (0.0, 1)}

    def explained(self, terms: list[_Term]) -> tuple[float, int]:
        """The variance that `terms` explain together, and the rank of their fit."""
        if (key := tuple(terms)) not in self._known:
            columns = np.concatenate([self._columns[term] for term in terms])
            gram, moments = self._gram[np.ix_(columns, columns)], self._moments[columns]
            # The indicators are redundant; a pivoted Cholesky factor picks a basis among them.
            root, order, rank, _ = linalg.lapack.dpstrf(gram, tol=1e-11, lower=True)
            parts = linalg.solve_triangular(
                root[:rank, :rank], moments[order[:rank] - 1], lower=True
            )
            self._known[key] = float(parts @ parts), int(rank)
        return self._known[key]

    def gain(self, term: _Term, among: list[_Term]) -> tuple[float, int]:
        """The variance and degrees of freedom that `term` adds to the terms that do not hold it."""
        kept = [other for other in among if other == term or not term.needs < other.needs]
        whole, rank = self.explained(kept)
        without, lower = self.explained([other for other in kept if other != term])
        return max(whole - without, 0.0), rank - lower
