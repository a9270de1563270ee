"""An experiment-tracked lab for rating-prediction recommenders."""
