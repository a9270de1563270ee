"""Inverted and alpha dropout, as one expression whose constants arrive at run time."""

import math
from typing import Any

import tensorflow as tf

from ratinglab.training.recipe import CURVES

# 2³² over the golden ratio. It also keeps seed 0 away from the hash's fixed point at 0.
_STRIDE = 0x9E3779B9


def dropout_constants(kind: str, rate: float) -> tuple[float, float, float, float]:
    """(rate, fill, gain, shift): dropped values become `fill`, then all are scaled and shifted.

    Inverted dropout keeps the mean. Alpha dropout fills with SELU's lower limit, and keeps a mean
    of 0 and a variance of 1 (Klambauer et al., 2017).
    """
    if kind == "inverted":
        return rate, 0.0, 1 / (1 - rate), 0.0
    fill = -math.prod(CURVES["selu"])
    gain = ((1 - rate) * (1 + rate * fill**2)) ** -0.5
    return rate, fill, gain, -gain * fill * rate


class Dropout:
    """The masks of one training step.

    They are a hash of seed, step, call and position, which XLA fuses into the surrounding
    arithmetic; TensorFlow's generators would cost a pass of their own.
    """

    def __init__(self, constants: Any, seed: Any, step: Any) -> None:
        self._constants = constants
        self._key = _mix(_mix(seed + _u32(_STRIDE)) + tf.cast(step, tf.uint32))

    def __call__(self, x: Any) -> Any:
        rate, fill, gain, shift = tf.unstack(self._constants)
        self._key = _mix(self._key + _u32(_STRIDE))
        position = tf.cast(tf.reshape(tf.range(x.shape.num_elements()), x.shape), tf.uint32)
        bits = _mix(position * _u32(_STRIDE) + self._key)
        # The top 24 bits, which a float32 holds exactly.
        uniform = tf.cast(tf.cast(_shifted(bits, 8), tf.int32), tf.float32) * 2.0**-24
        return gain * tf.where(uniform >= rate, x, fill) + shift


def _mix(x: Any) -> Any:
    """A 32-bit integer hash, with the constants of Chris Wellons's lowbias32."""
    x = tf.bitwise.bitwise_xor(x, _shifted(x, 16)) * _u32(0x7FEB352D)
    x = tf.bitwise.bitwise_xor(x, _shifted(x, 15)) * _u32(0x846CA68B)
    return tf.bitwise.bitwise_xor(x, _shifted(x, 16))


def _shifted(x: Any, bits: int) -> Any:
    return tf.bitwise.right_shift(x, _u32(bits))


def _u32(value: int) -> Any:
    return tf.constant(value, tf.uint32)
