"""Multinomial logistic regression, against the first class, fitted by statsmodels' MNLogit."""
