# Each user's ratings go 65/15/20 to training, validation and test, at random.
name: holdout
