"""From a file of any supported form, or a data frame, to a `Table` of the wanted columns."""
