"""An experiment-tracked lab for rating-prediction recommenders."""

from ratinglab.environment import quieten

quieten()
