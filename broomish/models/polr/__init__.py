"""Ordinal regression: P(Y <= k) = F(zeta_k - eta), fitted by statsmodels' OrderedModel."""
