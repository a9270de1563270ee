# `ratinglab predict from=DIR input=FILE KEY=VALUE...`
from: null        # an exported model's folder, or models:/NAME@ALIAS
input: null       # a file with the columns user and item
output: null      # a .csv or .parquet file; null is standard output
ratings: null     # a file of new users' ratings
read_input: {}    # how to read the files, with the keys of dataset.*, such as user_column
read_ratings: {}
