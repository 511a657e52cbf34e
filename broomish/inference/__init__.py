"""Intervals, covariances and predictions."""
