name: ml-100k
scale: [1, 5]
