# Kaggle's Anime Recommendations Database. Put it in data/anime/ or give dataset.path=.
name: anime
scale: [1, 10]
not_rated: -1  # watched, but not rated
min_item_ratings: 100
min_user_ratings: 100
