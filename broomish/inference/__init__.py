"""Tests, intervals, predictions and comparisons that follow from a fit."""
