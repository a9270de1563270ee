"""A trial's result in the form that MLflow stores, and the short form that a sweep reports."""

from typing import TYPE_CHECKING, Self

from pydantic import BaseModel

from ratinglab.tracking.schema import Outcome, Tag

if TYPE_CHECKING:
    from mlflow.entities import RunData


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
    kind: tuple[str, str]  # split digest and protocol: scores compare only within one kind
    run_id: str | None = None  # None while the result waits for MLflow to come back

    @classmethod
    def of(cls, name: str, run: "Record | RunData", run_id: str | None) -> Self:
        tags = run.tags
        outcome, cause = Outcome(tags[Tag.OUTCOME]), tags.get(Tag.CAUSE)
        return cls(
            trial=tags[Tag.TRIAL],
            name=name,
            outcome=outcome,
            cause=cause,
            metrics=run.metrics,
            kind=(tags[Tag.SPLIT], run.params["protocol"]),
            run_id=run_id,
        )
