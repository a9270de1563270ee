name: ml-1m
scale: [1, 5]
