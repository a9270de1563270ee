"""The compiled loop, update rules and early stopping."""
