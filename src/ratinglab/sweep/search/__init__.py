"""Searching settings on validation data, with Optuna's TPE."""
