"""What searches found, in sentences."""

import math
import statistics
from collections import Counter

from ratinglab.analysis.paired import ALPHA
from ratinglab.analysis.search.contest import Contest, Duel, Entry
from ratinglab.analysis.search.history import Attempt
from ratinglab.analysis.search.space import typed
from ratinglab.report import words
from ratinglab.report.blocks import Finding, Section

MOST_CAUSES = 5


def findings(contest: Contest) -> Section:
    found = [
        *map(_failures, contest.entries),
        _comparison(contest),
        *(_winner(entry, entry.winner) for entry in contest.entries if entry.winner),
        _gap(contest),
    ]
    return Section("Search findings", [finding for finding in found if finding], "everywhere")


def settings(attempt: Attempt) -> str:
    return " ".join(f"{key}={typed(value)}" for key, value in attempt.step.point.items())


def _tally(entry: Entry) -> str:
    counts = Counter(attempt.outcome for attempt in entry.history.attempts)
    return words.listed(f"{number:,} {outcome}" for outcome, number in counts.most_common())


def _failures(entry: Entry) -> Finding | None:
    """Pruning and divergence are a search's daily work. A failure is not."""
    spoilt = ("failed",) if entry.winner else ("failed", "diverged")
    causes = {one.cause: one for one in entry.history.attempts if one.outcome in spoilt}
    if not causes:
        return None
    points = [f"{settings(one)}: {cause}" for cause, one in list(causes.items())[:MOST_CAUSES]]
    return Finding(f"Trouble with {entry.name}", _tally(entry), points, warning=True)


def _winner(entry: Entry, winner: Attempt) -> Finding:
    history, losses = entry.history, entry.losses(winner)
    validation, test = (words.score(losses[key]) for key in ("val_mse", "test_mse"))
    answer = f"test MSE {test}, validation MSE {validation}"
    choice = (
        f"Chosen by validation {history.definition.metric.upper()} among "
        f"{len(history.attempts):,} trials: {_tally(entry)}."
    )
    if len(entry.importances):
        key, share = next(iter(entry.importances.items()))
        choice += f" {key} mattered most ({words.percent(share)})."
    points = [settings(winner), choice if history.attempts[1:] else "It was the only trial."]
    space = history.definition.space
    if ends := [key for key, value in winner.step.point.items() if space[key].ends_at(value)]:
        points.append(f"A wider space may do better: it ends at this {words.listed(ends)}.")
    if math.isnan(losses["test_mse"]):
        answer = f"validation MSE {validation}"
        points.append("It has no test score: `tune` scores its finalists when it ends.")
    return Finding(f"Best {entry.name}", answer, [point for point in points if point])


def _comparison(contest: Contest) -> Finding | None:
    if not contest.duels:
        return None
    leader = contest.duels[0].left
    own = [duel for duel in contest.duels if duel.left == leader]
    if all(duel.better == leader for duel in own):
        answer = f"Yes: {leader} is the best"
    elif any(duel.better for duel in contest.duels):
        answer = "Yes, but there is no clear best" if len(own) > 1 else f"Yes: {own[0].better} wins"
    else:
        answer = "Not clearly"
    # Neighbours in the ranking; the table has every pair.
    names = list(contest.errors("user"))
    near = [duel for duel in contest.duels if names.index(duel.right) == names.index(duel.left) + 1]
    points = [*map(_sentence, near), "This speaks of these fitted models, not of other seeds."]
    winners = {entry.name: entry.winner for entry in contest.entries if entry.name in names}
    solved = [name for name, one in winners.items() if one and "best_epoch" not in one.metrics]
    if 0 < len(solved) < len(names):
        points.append(words.more_rows(solved))
    return Finding("Do the winners differ", answer, points)


def _sentence(duel: Duel) -> str:
    verdict = f"{duel.better} is better" if duel.better else "no clear difference"
    if not duel.better and duel.p_holm < ALPHA:
        verdict += ": most users lean one way, but the mean does not follow"
    p_value = f"Holm p = {words.p_value(duel.p_holm)}".replace("= <", "< ")
    return (
        f"{duel.left} minus {duel.right}, in a user's test MSE: "
        f"{words.with_interval(duel.difference, words.signed)} over "
        f"{words.count(duel.users, 'user')}; {verdict} ({p_value})."
    )


def _gap(contest: Contest) -> Finding | None:
    losses = [entry.losses(one) for entry in contest.entries for one in entry.history.ranked]
    # Models without an L2 term are refitted on more ratings for the test, which is another matter.
    gaps = [one["test_mse"] - one["val_mse"] for one in losses if not math.isnan(sum(one.values()))]
    if not gaps:
        return None
    gap = statistics.fmean(gaps)
    answer = f"test MSE is {words.score(abs(gap))} {'higher' if gap > 0 else 'lower'}, on average"
    higher = f"{sum(one > 0 for one in gaps)} of {words.count(len(gaps), 'finalist')}"
    point = (
        f"It is higher for {higher} trained by gradient descent. They all share one split, so that "
        "is one draw of luck and not many: another split.seed shows whether the gap stays."
    )
    return Finding("Validation against test", answer, [point])
