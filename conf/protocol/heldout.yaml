# @package _global_
# Stop on a validation part; score the held-out fold once. L2 covers the batch's rows.
protocol: heldout
