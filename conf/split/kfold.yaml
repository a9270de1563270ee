# Each fold holds an even share of every user's ratings.
name: kfold
