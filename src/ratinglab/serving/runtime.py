"""TensorFlow in the user's own process, where a sweep has workers for it."""

import logging
from functools import cache

from ratinglab.environment import import_tensorflow


@cache
def start_tensorflow() -> None:
    """Call this before importing a module that needs TensorFlow."""
    import_tensorflow()
    logging.getLogger("tensorflow").addFilter(_worth_showing)


def _worth_showing(record: logging.LogRecord) -> bool:
    """Our programs are traced once for each model and size of table, which is no cause to warn."""
    message = record.getMessage()
    return not ("tf.function retracing" in message and "compiled" in message)
