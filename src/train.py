"""`python src/train.py` is `ratinglab train`."""

import sys

from ratinglab.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
