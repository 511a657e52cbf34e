"""Quantile regression: statsmodels' QuantReg, finished to an exact vertex by simplex steps."""
