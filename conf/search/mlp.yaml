optimizer.lr: {low: 5.0e-4, high: 0.03, log: true}
train.epochs: {low: 10, high: 15}
train.batch_size: [256, 1024]
train.clip: {low: 0.05, high: 5, log: true}
model.embedding: [32, 64]
model.depth: {low: 0, high: 3}
train.l2: {low: 1.0e-3, high: 0.3, log: true}
dropout: {low: 0, high: 0.5}
