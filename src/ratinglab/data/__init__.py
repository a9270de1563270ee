"""Getting, reading, cleaning and splitting ratings."""
