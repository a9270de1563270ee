"""Statistics, as pure functions of data frames."""
