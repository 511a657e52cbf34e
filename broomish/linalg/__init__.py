"""Matrices in blocks of rows, their QR factor, and a spline."""
