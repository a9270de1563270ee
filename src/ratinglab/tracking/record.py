"""A trial's result in the form that MLflow stores, and the short form that a sweep reports."""

from typing import Self

from pydantic import BaseModel

from ratinglab.tracking.schema import Outcome, Tag


class Input(BaseModel):
    """An MLflow dataset input."""

    context: str
    name: str
    digest: str
    source: str
    profile: dict[str, int] = {}


class Record(BaseModel):
    """Everything in a run except its artifacts. `ratinglab.tracking.schema` gives the keys."""

    name: str
    started: int  # milliseconds since 1970
    ended: int
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, float] = {}
    curves: dict[str, list[float]] = {}
    inputs: list[Input] = []


class Summary(BaseModel):
    """How a trial ended."""

    trial: str
    name: str
    outcome: Outcome
    cause: str | None
    metrics: dict[str, float]
    run_id: str | None = None  # None while the result waits for MLflow to come back

    @classmethod
    def of(
        cls, name: str, tags: dict[str, str], metrics: dict[str, float], run_id: str | None
    ) -> Self:
        outcome, cause = Outcome(tags[Tag.OUTCOME]), tags.get(Tag.CAUSE)
        return cls(
            trial=tags[Tag.TRIAL],
            name=name,
            outcome=outcome,
            cause=cause,
            metrics=metrics,
            run_id=run_id,
        )
