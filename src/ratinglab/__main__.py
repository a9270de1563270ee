"""`python -m ratinglab`."""

import sys

from ratinglab.cli import main

sys.exit(main())
