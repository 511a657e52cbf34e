"""Negative binomial regression with theta estimated, fitted by statsmodels' NegativeBinomial."""
