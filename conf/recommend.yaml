# `ratinglab recommend from=DIR KEY=VALUE...`
from: null        # an exported model's folder, or models:/NAME@ALIAS
user: null        # one id, or several with commas; null is the users of ratings=, or else all
top: 10
min_ratings: 1    # leave out the items that were trained on fewer ratings
output: null      # a .csv or .parquet file; null is standard output
ratings: null     # a file of new users' ratings
read_ratings: {}  # how to read it, with the keys of dataset.*, such as rating_column
