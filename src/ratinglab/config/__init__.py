"""The Hydra boundary: command lines become validated trials here."""
