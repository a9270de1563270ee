"""A trial's identity, running it and resuming."""
