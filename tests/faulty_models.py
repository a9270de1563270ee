"""Models that go wrong in chosen ways, plugged in as a user's own would be."""

import os
import signal
from pathlib import Path

from ratinglab.models.bias import Bias


class Faulty(Bias):
    fault: str = "none"
    marker: str = ""

    def solve(self, rows, seed):
        if self.fault == "divide":
            return 1 / 0
        if self.fault == "lookup":
            return {}["no such layer"]
        if self.fault == "die_once" and not Path(self.marker).exists():
            Path(self.marker).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fault == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        return super().solve(rows, seed)
