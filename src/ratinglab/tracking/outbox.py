"""Results on their way to MLflow. What it cannot take now waits on disk for the next try."""

import shutil
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from mlflow.entities import Experiment

from ratinglab.digest import digest_of
from ratinglab.tracking.record import Record, Summary
from ratinglab.tracking.store import Store, StoreError
from ratinglab.tracking.writing import write_run

_RECORD, _ARTIFACTS = "record.json", "artifacts"


class Outbox:
    """Delivers runs to one experiment.

    Attributes:
        trouble: Why MLflow last refused a run. While it is set, runs are kept without another
            try, since each one could wait for a timeout.
    """

    def __init__(self, store: Store, experiment: Experiment) -> None:
        self._store, self._experiment = store, experiment
        # By name, not address: the server may come back somewhere else. Each record carries the
        # version of its format among its tags.
        self._folder = store.workspace.state / "outbox" / digest_of(experiment.name)
        self._folder.mkdir(parents=True, exist_ok=True)
        self.trouble: StoreError | None = None

    def send(self, record: Record, write_artifacts: Callable[[Path], None]) -> Summary:
        """Store a run in MLflow or, failing that, on disk."""
        run_id = None
        with tempfile.TemporaryDirectory(prefix="draft-", dir=self._folder) as scratch:
            parcel = Path(scratch) / "run"
            (parcel / _ARTIFACTS).mkdir(parents=True)
            write_artifacts(parcel / _ARTIFACTS)
            if self.trouble is None:
                run_id = self._deliver(record, parcel)
            if run_id is None:
                (parcel / _RECORD).write_text(record.model_dump_json(), encoding="utf-8")
                parcel.rename(self._folder / f"run-{record.ended}-{uuid.uuid4().hex}")
        return Summary.of(record.name, record, run_id)

    def flush(self) -> list[Summary]:
        """Try again to deliver everything that waits. Returns what arrived."""
        self.trouble = None
        delivered = []
        with FileLock(self._folder / "lock"):
            for file in sorted(self._folder.glob(f"run-*/{_RECORD}")):
                record = Record.model_validate_json(file.read_bytes())
                if (run_id := self._deliver(record, file.parent)) is None:
                    break
                delivered.append(Summary.of(record.name, record, run_id))
                file.unlink()
                shutil.rmtree(file.parent)
        return delivered

    def _deliver(self, record: Record, parcel: Path) -> str | None:
        try:
            return write_run(self._store, self._experiment, record, parcel / _ARTIFACTS)
        except StoreError as error:
            self.trouble = error
            return None
