"""The `ratinglab` command."""

import importlib
import signal
import sys
from collections.abc import Callable
from importlib.metadata import version

from ratinglab.errors import UserError

COMMANDS = {
    "train": "train one trial, or with -m a grid, and record each in MLflow",
    "compare": "compare an experiment's trials, and write its report",
    "tune": "search a model's settings with Optuna's TPE",
    "export": "refit a trial on all ratings, and save it as an MLflow model",
    "predict": "score a file of user and item pairs with an exported model",
    "recommend": "list the best unseen items for users, known or new",
}


def main(arguments: list[str] | None = None) -> int:
    """Run a command in the current folder, and return its exit status."""
    words = sys.argv[1:] if arguments is None else arguments
    return guarded(lambda: _dispatch(words))


def guarded(command: Callable[[], int]) -> int:
    """Run `command`, ending in one line instead of a traceback wherever the user can act on it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return command()
    except BrokenPipeError:  # as in `ratinglab ... | head`
        sys.stdout = None
        return 1
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Stopped. What was finished is kept; the same command goes on.", file=sys.stderr)
        return 130


def _dispatch(words: list[str]) -> int:
    name, *arguments = words or ["--help"]
    if name == "--version":
        print(f"ratinglab {version('ratinglab')}")
    elif name in ("-h", "--help"):
        print("usage: ratinglab COMMAND [KEY=VALUE ...]\n")
        print(*(f"  {command:10} {purpose}" for command, purpose in COMMANDS.items()), sep="\n")
        print("\nThe current folder is the workspace. `ratinglab COMMAND --help` lists the keys.")
    elif name not in COMMANDS:
        raise UserError(f"unknown command '{name}'; choose from: {', '.join(COMMANDS)}")
    else:
        command = importlib.import_module(f"ratinglab.commands.{name}")
        if not {"-h", "--help"} & set(arguments):
            return int(command.main(arguments))
        print(command.__doc__)
        if hasattr(command, "describe_keys"):
            print(command.describe_keys())
    return 0
