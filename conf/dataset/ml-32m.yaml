name: ml-32m
scale: [0.5, 5]
