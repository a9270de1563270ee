model.user_l2: {low: 0.1, high: 100, log: true}
model.item_l2: {low: 0.1, high: 100, log: true}
