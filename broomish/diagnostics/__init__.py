"""Judging a fit: influence, flagged rows, conditions, collinearity and transformations."""
