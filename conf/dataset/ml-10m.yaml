name: ml-10m
scale: [0.5, 5]
