name: ml-20m
scale: [0.5, 5]
