"""Linear mixed models, y = X beta + Z b + e, fitted by statsmodels' MixedLM."""
