# This model needs no tuning; a search shows how little its sizes matter. null follows the data.
model.embedding: [null, 8, 16, 32, 64]
model.features: [0, 48, 192, 384]
