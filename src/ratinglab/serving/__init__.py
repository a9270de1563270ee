"""Putting a model to work: export, predict, recommend, serve. Start reading at `recommender`."""
