"""How the libraries underneath are started."""

import gc
import importlib
import os
import sys

_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # MLflow's own defaults retry a dead server for minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "15",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    # XLA does not use these kernels, and their banner ignores the log level.
    "TF_ENABLE_ONEDNN_OPTS": "0",
    # Otherwise the first process to see a GPU takes all of its memory.
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
}


def quieten() -> None:
    """Switch off library chatter and calls home, except where the user has set otherwise."""
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)


def import_tensorflow() -> None:
    """Import TensorFlow in less than half the usual time.

    It would import Keras, which nothing here uses and which stays importable afterwards, and the
    garbage collector would sift its long-lived objects again and again.
    """
    if {"tensorflow", "keras"} & sys.modules.keys():
        return
    sys.modules["keras"] = None  # type: ignore[assignment]
    gc.disable()
    try:
        importlib.import_module("tensorflow")
    finally:
        del sys.modules["keras"]
        gc.freeze()
        gc.enable()
