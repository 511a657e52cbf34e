"""Comparing means after a fit: Tukey's intervals, and estimated marginal means."""
