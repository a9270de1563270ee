"""How long users wait for each command, from the shell's point of view, in a new workspace.

    python benchmarks/commands.py [KEY=VALUE ...]     # such as dataset=ml-1m
    python benchmarks/commands.py --grid FOLDER       # the paper's 432 trials; about an hour

With --grid the runs stay in FOLDER. "Own CPU" is that of the command's process without its workers:
Hydra, MLflow and the pictures.
"""

import argparse
import shlex
import tempfile
from pathlib import Path

from measuring import measure

EVERYDAY = {
    "--help": "train --help",
    "A mistyped value": "train activation=gelu",
    "First trial: download, split, new database": "train {data} model=bias experiment=first",
    "One trial, with the defaults": "train {data}",
    "The same again": "train {data}",
    "compare": "compare",
    "export": "export output=model",
    "recommend, one user": "recommend from=model user=1",
    "recommend, all users": "recommend from=model output=top.csv",
    "predict, ten pairs a user": "predict from=model input=top.csv output=scores.csv",
    "tune, 20 trials of mf, with its report": "tune {data} model=mf trials=20 experiment=tuned",
}
GRID = {
    "The paper's grid": "train -m study=paper {data}",
    "The same again": "train -m study=paper {data}",
    "compare": "compare experiment=paper",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("keys", nargs="*", metavar="KEY=VALUE")
    parser.add_argument("--grid", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    print(f"{'':44} {'seconds':>8} {'own CPU':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.grid or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name, command in (GRID if options.grid else EVERYDAY).items():
            typed = command.format(data=shlex.join(options.keys))
            cost = measure(f"ratinglab {typed}", folder, status=2 if "gelu" in command else 0)
            own = f"{cost.own_cpu:8.0f}" if options.grid else ""
            print(f"{name:44} {cost.seconds:8.1f} {own}", flush=True)


if __name__ == "__main__":
    main()
