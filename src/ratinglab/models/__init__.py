"""One module for each model: its settings, its weights and its prediction."""
