"""The bootstrap, permutation tests, and metrics of prediction."""
