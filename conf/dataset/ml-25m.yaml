name: ml-25m
scale: [0.5, 5]
