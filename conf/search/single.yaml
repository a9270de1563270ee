activation: [relu, elu, selu]
optimizer.lr: {low: 3.0e-4, high: 0.03, log: true}
model.embedding: [32, 100]
train.l2: {low: 3.0e-3, high: 0.3, log: true}
dropout: {low: 0, high: 0.1}  # it acts on the output itself, where more does harm
