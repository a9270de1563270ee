"""The parts of a report. Each turns results into blocks, and knows no output format."""
