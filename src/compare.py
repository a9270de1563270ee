"""`python src/compare.py` is `ratinglab compare`."""

import sys

from ratinglab.cli import main

if __name__ == "__main__":
    sys.exit(main(["compare", *sys.argv[1:]]))
