"""Nonlinear least squares, fitted by SciPy's trust-region method."""
