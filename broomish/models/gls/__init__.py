"""Generalized least squares: a linear model whose errors are correlated within groups."""
