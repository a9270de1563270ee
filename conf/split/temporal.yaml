# As holdout, but each user's latest ratings are the test part.
name: temporal
