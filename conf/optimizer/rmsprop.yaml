name: rmsprop
lr: 0.003
