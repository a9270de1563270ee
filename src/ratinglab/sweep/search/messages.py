"""What a running search prints."""

import math
from collections import Counter

from ratinglab.analysis.search.history import Attempt, History
from ratinglab.analysis.search.space import typed
from ratinglab.sweep.progress import counted
from ratinglab.sweep.search.plan import Budget, Search
from ratinglab.sweep.search.state import MOST_FAILURES, State


def opening(search: Search, history: History, workers: int) -> str:
    done = len(history.attempts)
    resumed = f"\nResuming after {counted(done, 'trial')}." if done else ""
    return f"\n{search}\nRunning on {counted(workers, 'worker')}.{resumed}"


def line(attempt: Attempt, history: History, budget: Budget) -> str:
    """Such as `[mf 12/50] 0.9211 (best 0.9102) lr=0.004 l2=0.08`."""
    place = f"{len(history.attempts)}/{budget.trials}"
    if math.isfinite(budget.seconds):
        left = max(budget.seconds - attempt.step.clock, 0)
        place = f"{len(history.attempts)}, {left:.0f} s left"
    settings = " ".join(
        f"{key.rpartition('.')[2]}={typed(value)}" for key, value in attempt.step.point.items()
    )
    if attempt.outcome == "finished":
        best = history.score(history.ranked[0])
        verdict = f"{history.score(attempt):.4f} (best {best:.4f})"
    else:
        verdict = f"{attempt.outcome} ({attempt.cause})"
    return f"[{history.definition.model} {place}] {settings}: {verdict}"


def closing(state: State) -> str:
    history = state.history
    counts = Counter(attempt.outcome for attempt in history.attempts)
    tally = ", ".join(f"{number} {outcome}" for outcome, number in counts.most_common())
    text = f"{history.definition.model}: {tally} in {state.clock:.0f} s."
    seconds, compiling = (
        sum(attempt.metrics.get(key, 0) for attempt in history.attempts)
        for key in ("seconds", "compile_seconds")
    )
    if compiling:
        text += f" Compiling took {compiling / seconds:.0%} of the workers' time."
    if state.exhausted:
        text += " No untried settings were left to find."
    if state.failing:
        text += f" Stopped after {MOST_FAILURES} failures in a row."
    return text
