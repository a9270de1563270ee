"""Environment variables that libraries read when they are imported."""

import os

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
