"""Where things live in the folder that a command runs in."""

from dataclasses import dataclass, field
from pathlib import Path

PACKAGE = Path(__file__).parent
# A wheel carries conf/ inside the package; a clone keeps it at the top.
SHIPPED = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parents[1] / "conf"


@dataclass(frozen=True)
class Workspace:
    """A folder of data, splits, runs and reports. It may start empty, and may be moved."""

    root: Path = field(default_factory=Path.cwd)

    @property
    def conf(self) -> Path:
        """The user's own YAML files, which come before the shipped ones."""
        return self.root / "conf"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def splits(self) -> Path:
        """The splits that DVC versions. Only its split stage writes here."""
        return self.root / "splits"

    @property
    def state(self) -> Path:
        """Locks, splits made outside DVC, and results on their way to MLflow."""
        return self.root / ".ratinglab"

    @property
    def database(self) -> Path:
        return self.root / "mlflow.db"

    @property
    def artifacts(self) -> Path:
        return self.root / "mlruns"

    @property
    def reports(self) -> Path:
        return self.root / "reports"
