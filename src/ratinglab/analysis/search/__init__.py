"""What a search is, what it has tried, and what can be learnt from that."""
